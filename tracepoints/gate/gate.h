/*
 * The call gate: lets the bridge hold up a program's calls of the CUDA driver for a moment, and
 * tells it which are under way. CUPTI waits for the GPU when it starts and when it is finalized, so
 * both are safe only if no launch can slip in. The gate is in a preloaded library, since a program
 * takes the addresses of the driver's functions before the driver loads the bridge.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "tracepoints/gate/target.h"

/* Each group of calls has a gate of its own. */
enum gate_group {
	GATE_CONTEXTS, /* they make or destroy a context, or begin or end a capture */
	GATE_LAUNCHES, /* they issue work that may wait for the host */
	GATE_WAITS,  /* they wait, poll, copy or fill, and so may last as long as the GPU's work */
	GATE_OTHERS, /* the rest of those in which CUPTI is at work */
	GATE_HOOKS,  /* any call of the runtime, which the bridge hands to wait() from CUPTI's hook
		      */
	GATE_GROUPS
};

enum gate_state {
	GATE_OPEN,
	GATE_SLOW,  /* each call waits for GATE_SLOW_NS, and then goes on */
	GATE_CLOSED /* each call waits; GATE_CLOSED_NS is only the way out of a deadlock */
};

#define GATE_SLOW_NS UINT64_C(25000000)
#define GATE_CLOSED_NS UINT64_C(2000000000)
/* A busy driver can keep CUPTI for seconds, and a launch that slips in may hang for good. */
#define GATE_LAUNCHES_CLOSED_NS (5 * GATE_CLOSED_NS)
#define GATE_MAX_CONTEXTS 64

/* `calls` counts those that have returned in its upper half, and those under way in its lower. */
#define GATE_RETURNED (UINT64_C(1) << 32)
#define GATE_UNDER_WAY(calls) ((calls) % GATE_RETURNED)

/* Once `state` is closed, `calls` shows every call that got through. */
struct group_gate {
	_Alignas(64) _Atomic uint64_t calls;
	atomic_uint state;
};

struct gate {
	struct group_gate groups[GATE_GROUPS];
	atomic_uint waiting;			   /* threads, at any gate */
	atomic_int captures;			   /* of streams, under way */
	atomic_uint destructions;		   /* rises whenever a context may have gone */
	void *_Atomic contexts[GATE_MAX_CONTEXTS]; /* those that are not primary, or NULL */
	atomic_bool overrun;	  /* a function or a context did not fit its table */
	atomic_bool uses_unified; /* the program has asked for unified memory */
	atomic_bool uses_graphs;  /* it has begun to launch a graph */
	Caller *_Atomic observer; /* if set, it makes each call that has passed the gate */
	void (*_Atomic before_exit)(int status); /* if set, _exit() calls it */

	/* Whether this thread is inside a call that came through the gate. */
	bool (*is_inside)(void);
	/* From now on, this thread's calls are neither held up nor counted. */
	void (*exempt_thread)(void);
	void (*set)(enum gate_group group, enum gate_state state);
	/* Waits as a call of that group would. */
	void (*wait)(enum gate_group group);
};

/* The number changes with the layout, since the two libraries may be of different releases. */
#define GATE_SYMBOL "cutide_gate_2"
extern __attribute__((visibility("default"))) struct gate cutide_gate_2;
