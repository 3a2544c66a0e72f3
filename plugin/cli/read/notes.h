/*
 * What the command line knows about a recording and the traced processes could not write: how the
 * program ended, a dead daemon, a cut file. It goes in a small CTF trace of `cutide:notice` events
 * beside the real one, so that any later graph over the folder sees it.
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
	uint64_t process; /* the id of the one that carries it */
	char text[512];
};

GArray *notes_new(void);

void notes_add(GArray *notes, enum notice_kind kind, pid_t pid, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* Fills the empty `folder`. `time_ns` counts from the epoch; `host` is that of the real trace. */
bool notes_write(const GArray *notes, const char *folder, const char *host, int64_t time_ns,
		 GError **error);

/*
 * Gives each note to a process of the traces below `folder`, its own if that is among them, and
 * writes them to a new folder there. Does nothing if those traces have no event of ours.
 */
bool notes_store(GArray *notes, const char *folder, GError **error);
