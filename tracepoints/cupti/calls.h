/* The runtime and driver calls that are traced. The rest, mostly queries, would swamp a trace. */
#pragma once

#include "tracepoints/cupti/library.h"

/* Learns the loaded library's numbers for them. Must come first. */
void calls_learn(void);

/* Any runtime call may be the one that creates the first context, so all are needed until then. */
enum call_selection {
	CALLS_NONE,
	CALLS_IDLE, /* only DRIVER_IDLE_CALL, and only if CUPTI can choose */
	CALLS_TRACED,
	CALLS_TRACED_AND_RUNTIME
};

/* Chooses the calls of which CUPTI writes records. `injecting`: inside the first cuInit(). */
CUptiResult calls_select(enum call_selection selection, bool injecting);

/*
 * Takes CUPTI out of the frequent calls that need no record. The kinds for waits, events and calls
 * hook every call of the API, and not all let go when they are disabled. CUPTI counts references to
 * each hook, and disabling a single call drops one. So this must follow any change of the kinds.
 */
void calls_unhook(unsigned wanted);

/* Another tool has made its own choice. */
void calls_forget(void);

/* Whether DRIVER_IDLE_CALL is among them. */
bool calls_include_idle(void);

/* The name of a record's call as a program spells it; NULL if it is not one that we trace. */
const char *calls_name(const CUpti_ActivityAPI *record);
