/*
 * Makes traces fit to read, and leaves their files untouched:
 *
 * - src.ctf.fs refuses a trace with a cut-off packet. It gets a stand-in folder in which that
 *   stream ends with its last whole event, and a note that marks the report incomplete.
 * - A stream or an imported file that is missing gets such a note too.
 * - Each CPU's ring in a snapshot reaches back to a time of its own, and what one lacks would read
 *   as idle time. The source's `begins` get the time from which all are whole.
 */
#pragma once

#include "plugin/cli/read/inputs.h"

typedef struct repaired {
	struct inputs inputs; /* the same sources in the same order, then any of notes */
	char *scratch;	      /* owned: the folder of the stand-ins, or NULL */
	GPtrArray *cut;	      /* owned: the paths of the files that are cut off */
	GArray *files;	      /* owned: descriptors of the copies, which have no name */
} Repaired;

/* The caller owns the result. */
struct repaired *repair_inputs(const struct inputs *inputs, GError **error);

void repaired_free(struct repaired *repaired);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repaired, repaired_free)
