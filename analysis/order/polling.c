#include "analysis/order/polling.h"

#include "analysis/order/call_role.h"

/* A thread that pauses for longer between two queries has done something else. */
#define MAX_PAUSE_NS 5000000
/* How far the GPU's clock may be from the host's. */
#define SKEW_NS 20000
/* Queries are a loop if there are this many, and the thread's work ended just before the last. */
#define MIN_QUERIES 3
#define MIN_LOOP_NS 50000
/* So many are a loop whatever they asked about. A look through a list of events is shorter. */
#define MANY_QUERIES 16
#define LONG_LOOP_NS 1000000
/* Calls that a trace lacks still use up correlation ids. Only a loop uses this many, this fast. */
#define MIN_SKIPPED_IDS 100
#define MAX_NS_PER_ID 5000
#define MAX_LATE_NS 250000

static struct record loop_call(const struct record *call, struct span time, uint32_t name)
{
	return (struct record){ .type = RECORD_CALL,
				.kind = CALL_WAIT,
				.class = CLASS_BLOCKING_CALL,
				.time = time,
				.process = call->process,
				.thread = call->thread,
				.scope = call->scope,
				.stack = call->stack,
				.name = name };
}

bool poller_finish(struct poller *poller, struct names *names, struct record *loop)
{
	struct span time = poller->loop.time;
	int64_t queries = poller->queries;
	poller->queries = 0;
	if (queries < MIN_QUERIES || span_ns(time) < MIN_LOOP_NS || poller->work_end_ns == 0)
		return false;
	bool answered = poller->work_end_ns >= poller->unanswered_ns - SKEW_NS &&
			poller->work_end_ns <= time.end_ns + SKEW_NS &&
			poller->work_end_ns > time.start_ns + SKEW_NS;
	bool insistent = queries >= MANY_QUERIES && span_ns(time) >= LONG_LOOP_NS &&
			 poller->work_end_ns > time.start_ns;
	if (!answered && !insistent)
		return false;
	g_autofree char *name = g_strconcat(names_text(names, poller->loop.name), " loop", NULL);
	*loop = loop_call(&poller->loop, time, names_add(names, name));
	return true;
}

/* The thread must have gone on soon after its work ended, as only one that watched it would. */
static bool polled_before(const struct poller *poller, const struct record *call)
{
	uint32_t skipped = call->correlation - poller->last_correlation;
	if (skipped < MIN_SKIPPED_IDS || skipped > INT32_MAX)
		return false;
	int64_t length_ns = call->time.start_ns - poller->last_call.end_ns;
	int64_t late_ns = call->time.start_ns - poller->work_end_ns;
	return length_ns >= MIN_LOOP_NS && length_ns / MAX_NS_PER_ID <= skipped && late_ns >= 0 &&
	       late_ns <= MIN(length_ns / 8, MAX_LATE_NS);
}

bool poller_add(struct poller *poller, struct names *names, const struct record *call,
		int64_t work_end_ns, struct record *loop)
{
	bool query = call->api.role == CALL_ROLE_QUERY, found = false;
	if (poller->queries > 0 &&
	    (!query || call->time.start_ns < poller->last_call.end_ns ||
	     call->time.start_ns - poller->last_call.end_ns > MAX_PAUSE_NS)) {
		found = poller_finish(poller, names, loop);
	} else if (poller->queries == 0 && !poller->has_all_queries &&
		   polled_before(poller, call)) {
		*loop = loop_call(call,
				  (struct span){ poller->last_call.end_ns, call->time.start_ns },
				  names_add(names, INFERRED_LOOP));
		loop->stack = 0; /* the call after a loop need not be from the same place */
		found = true;
	}
	if (query) {
		if (poller->queries++ == 0)
			poller->loop = *call;
		poller->loop.time.end_ns = call->time.end_ns;
		poller->unanswered_ns = poller->last_call.start_ns;
	}
	poller->last_call = call->time;
	poller->last_correlation = call->correlation;
	poller->work_end_ns = work_end_ns ?: poller->work_end_ns;
	return found;
}
