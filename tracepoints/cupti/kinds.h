/* Which kinds of record CUPTI writes. For collection.c alone. */
#pragma once

#include "tracepoints/cupti/library.h"

enum phase {
	PHASE_INJECTION,      /* inside the first cuInit() */
	PHASE_BEFORE_CONTEXT, /* with calls traced ever since */
	PHASE_RUNNING
};

/*
 * Turns on what `enabled` needs and turns off the rest. Returns NULL, or what CUPTI refused of the
 * essentials, with its answer. The counters of unified memory stay on: CUPTI takes 2 s to stop
 * them, in which no session could be served.
 */
const char *kinds_select(unsigned enabled, enum phase phase, CUptiResult *result);

/* Another tool has made its own choice. */
void kinds_reset(void);

/* Whether unified memory, which needs an initialised driver, is still to start; tries it if so. */
bool kinds_are_waiting(void);
