/*
 * Finds polling loops, in which a thread waits by asking again and again whether the GPU is done.
 * The bridge records each as one call. Other tracers record every query or, like the bridge's first
 * release, none. This gives their loops a call too, so that polling is waiting in any trace.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

/* The name of a loop whose queries the trace lacks. */
#define INFERRED_LOOP "(polling, inferred)"

/* What one thread has done. All zero is nothing. */
struct poller {
	bool has_all_queries; /* its tracer records them, so none need be inferred */
	struct span last_call;
	uint32_t last_correlation;
	int64_t work_end_ns; /* of the last work that it issued; 0 for none */
	struct record loop;  /* its latest queries in a row, as one call */
	int64_t queries;
	int64_t unanswered_ns; /* the start of the last query but one */
};

/* The same thread's calls come in order, each with the end of its work, or 0 if it has none. */
bool poller_add(struct poller *poller, struct names *names, const struct record *call,
		int64_t work_end_ns, struct record *loop);

/* After its last call. Both return whether a loop has ended, which they then put in `loop`. */
bool poller_finish(struct poller *poller, struct names *names, struct record *loop);
