/* Writes tracks in Perfetto's own format: a Trace message of track descriptors and track events. */
#pragma once

#include <stdio.h>

#include "analysis/viewer/tracks.h"

/* Takes all of the tracks' events, using about memory_bytes. The caller checks `out` for errors. */
bool perfetto_write(struct tracks *tracks, struct progress *progress, size_t memory_bytes,
		    FILE *out, GError **error);
