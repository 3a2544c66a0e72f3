/*
 * The disk under a recording. LTTng reports no error when it cannot write, and counts no loss: it
 * gives up on that stream for good. So this keeps room for what must be written, and afterwards
 * reads from the files whether all was. A `session` is the folder that a session writes below.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Holds room in `folder` for the notes and the reports until the result is closed, and checks that
 * the start of a trace fits too. Returns -1, with errno set, if that cannot be done.
 */
int disk_reserve(const char *folder);

bool disk_is_full(const char *folder);

/* Keeps a copy of the metadata that has been written. `grows`: other providers will add to it. */
void disk_keep_metadata(const char *session, bool grows);

/*
 * Puts the copy in the place of any metadata that is missing or cut, and removes it. `suspect`:
 * some write is known to have failed.
 */
void disk_restore_metadata(const char *session, bool suspect);

/*
 * LTTng ends every stream with a packet when a session stops. This counts those that have none from
 * `stop_us`, a g_get_monotonic_time(), or later.
 */
unsigned disk_count_short_streams(const char *session, gint64 stop_us, unsigned *all);

/* Whether a snapshot lacks its first packets, though no ring of `subbuffers` is half full. */
bool disk_shows_cleared_rings(const char *snapshot, uint64_t subbuffers);
