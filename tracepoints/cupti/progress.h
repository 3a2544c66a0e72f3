/*
 * The progress of the GPU: whether the work that had been issued at some moment has ended, in all
 * of the process's contexts. Nothing here waits for the GPU. The caller must see to it that no
 * stream is being captured, and that no context comes or goes.
 */
#pragma once

#include "tracepoints/gate/gate.h"

enum progress {
	PROGRESS_UNKNOWN,
	PROGRESS_RUNNING,
	PROGRESS_DONE
};

/* False before CUDA 12.5, whose driver cannot tell. */
bool progress_is_available(void);

/* Marks all work that has been issued, in place of an earlier mark. False if that failed. */
bool progress_mark(const struct gate *gate);

/* How many contexts the latest mark found. */
unsigned progress_context_count(void);

enum progress progress_query(void);

/* Gives back what the mark took. */
void progress_clear(void);

/* Drops the mark without calling the driver, for when one of its contexts may have gone. */
void progress_forget(void);
