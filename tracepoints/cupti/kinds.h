/* Which kinds of record CUPTI writes. For collection.c alone. */
#pragma once

#include "tracepoints/cupti/library.h"

/*
 * Turns on what `wanted` needs and turns off the rest. Returns NULL, or what CUPTI refused of the
 * essentials, with its answer. `starting` says that the first context is yet to be created.
 */
const char *kinds_select(unsigned wanted, bool starting, CUptiResult *result);

/* Another tool has made its own choice. */
void kinds_forget(void);

/* Whether unified memory, which needs an initialised driver, is still to start; tries it if so. */
bool kinds_are_waiting(void);
