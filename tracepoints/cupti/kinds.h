/* The activity kinds: which kinds of record CUPTI writes. */
#pragma once

#include "tracepoints/cupti/library.h"

enum phase {
	PHASE_INJECTION,      /* inside the first cuInit() */
	PHASE_BEFORE_CONTEXT, /* no context yet, and calls traced since the injection */
	PHASE_RUNNING
};

/*
 * Turns on the activity kinds that `enabled` needs, and turns off the rest. Returns NULL, or the
 * name of an essential kind that CUPTI refused, with its answer in `result`. The counters of
 * unified memory stay on: CUPTI takes 2 s to stop them, in which no session could be served.
 */
const char *kinds_select(unsigned enabled, enum phase phase, CUptiResult *result);

/* The next selection enables the kinds of `enabled` again, if it has them. */
void kinds_doubt(unsigned enabled);

/* Whether the counters of unified memory are on; and stops them. */
bool kinds_count_unified(void);
void kinds_stop_unified(void);

/* Forgets the selection and the hooks, without calling CUPTI. For when it is no longer ours. */
void kinds_reset(void);

/* Tries to start unified memory's counters, if due. True while they still wait for the driver. */
bool kinds_are_waiting(void);
