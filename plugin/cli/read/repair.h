/*
 * Repairs of damaged or partial traces, made for reading only. The original files stay untouched.
 *
 * - src.ctf.fs refuses a trace with a cut-off packet. It gets a replacement folder in which that
 *   stream ends with its last whole event, and a note that marks the report incomplete.
 * - A missing stream, start, end or rank, or a file that could not be imported, gets such a note.
 * - Under Babeltrace 2.1, a stream whose counter of losses steps back is replaced by a level copy.
 * - In a snapshot, each CPU's ring buffer reaches back to a different time, and what one lacks
 *   would read as idle time. The source's `begins` get the time from which all are complete.
 */
#pragma once

#include "plugin/cli/read/inputs.h"

typedef struct repaired {
	struct inputs inputs; /* the same sources in order, then any that hold notes */
	char *scratch;	      /* owned: holds the replacement folders; may be NULL */
	GPtrArray *cut;	      /* owned: the paths of the files that are cut off */
	GArray *files;	      /* owned: descriptors of the copies, which have no name */
} Repaired;

/* The caller owns the result. */
struct repaired *repair_inputs(const struct inputs *inputs, GError **error);

void repaired_free(struct repaired *repaired);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repaired, repaired_free)
