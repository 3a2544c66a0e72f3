/* The runtime and driver calls that are traced. The rest, mostly queries, would swamp a trace. */
#pragma once

#include "tracepoints/cupti/library.h"

/* Learns the loaded library's numbers for them. Must come first. */
void calls_init(void);

/* Nearly any runtime call may create the first context, so they are needed until then. */
enum call_selection {
	CALLS_NONE,
	CALLS_PROBE, /* only DRIVER_PROBE_CALL, and only if CUPTI can choose */
	CALLS_TRACED,
	CALLS_TRACED_AND_RUNTIME
};

/* Chooses the calls of which CUPTI writes records. `injecting`: inside the first cuInit(). */
CUptiResult calls_select(enum call_selection selection, bool injecting);

enum call_selection calls_selected(void);

/*
 * The kinds for waits, events and calls hook every call, with or without a record. This takes CUPTI
 * out of the most frequent queries again. Only during the injection: see below.
 */
void calls_unhook_queries(void);

/* Where CUPTI may have hooks. Each includes the one before. */
enum call_hooks {
	HOOKS_NONE,
	HOOKS_DRIVER, /* but for its queries; all that the kinds for GPU work need */
	HOOKS_BUT_QUERIES,
	HOOKS_ALL
};

/*
 * Keeps the hooks in place for good, whatever is disabled later. If one goes while a thread is in
 * its call, CUPTI takes all that thread's later calls as nested in it, and gives their work its id.
 */
void calls_pin_hooks(enum call_hooks hooks);

/* Another tool has made its own choice. */
void calls_reset(void);

/* Whether DRIVER_PROBE_CALL is among them. */
bool calls_include_probe(void);

/* The name of a record's call as a program spells it; NULL if it is not one that we trace. */
const char *calls_name(const CUpti_ActivityAPI *record);
