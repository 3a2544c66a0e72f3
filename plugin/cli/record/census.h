/*
 * A census of the program's processes, taken apart from LTTng, so that it shows those that the
 * trace lacks. One with the bridge announces itself when it starts CUDA. One that does not is known
 * by a thread of the bridge's or the driver's, if it lives until the next look at /proc.
 */
#pragma once

#include "plugin/cli/read/notes.h"
#include "tracepoints/events/announcement.h"

/* How often census_update() should be called. */
#define CENSUS_PERIOD_US 100000

typedef struct census Census;

/* Call it before the program starts. It adds a variable to the program's `environment`. */
struct census *census_open(GStrv *environment);

void census_free(struct census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

void census_update(struct census *census, pid_t program);

/* After the program's end: gives its other processes a moment to end too, and notes the rest. */
void census_note_survivors(struct census *census, pid_t program, GArray *notes);

/* Ends the census. Prints and notes the processes that used CUDA and could not be traced. */
void census_close(struct census *census, pid_t program, GArray *notes);

/*
 * A `struct announcement` for each process that a session recorded, or, with a `process` of 0, that
 * could not tell. The census owns them.
 */
const GArray *census_recorded(const struct census *census);

bool census_has_untraced(const struct census *census);
