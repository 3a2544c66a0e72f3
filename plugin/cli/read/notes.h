/*
 * Notes: what the command knows about a recording and the traced processes could not write, such as
 * how the program ended, a dead daemon or a cut file. They are stored as `cutide:notice` events in
 * a small CTF trace beside the real one, so that any later graph over the folder sees them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "tracepoints/events/enums.h"

struct note {
	enum notice_kind kind;
	pid_t pid;	  /* the process that it is about, or 0 */
	uint64_t process; /* the `process` field of its event */
	char text[512];
};

GArray *notes_new(void);

void notes_add(GArray *notes, enum notice_kind kind, pid_t pid, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* Fills the empty `folder`. `time_ns` counts from the epoch; `host` is that of the real trace. */
bool notes_write(const GArray *notes, const char *folder, const char *host, int64_t time_ns,
		 GError **error);

/*
 * Writes the notes to a new folder in `folder`. Each is attached to the process with its pid in the
 * traces there, or else to any of their processes. Does nothing if they have no event of ours.
 */
bool notes_store(GArray *notes, const char *folder, GError **error);
