/*
 * A rule finds its symptom in a model and changes a plan as its fix would change the program. It
 * starts from the plan as it is, so rules can be applied one upon another.
 */
#pragma once

#include "analysis/advice/evidence.h"
#include "analysis/advice/replay.h"

/* Host time between two calls up to this long is the cost of issuing them, even from Python. */
#define DISPATCH_NS 200000
/* From this long it is work of its own. */
#define HOST_WORK_NS 1000000

struct rule {
	const char *name, *title, *change;
	const char *assumes; /* NULL if nothing */
	/* It leaves the plan alone unless it cites something. */
	void (*apply)(struct plan *plan, const struct rates *rates, struct evidence *evidence);
	/* The start of a sentence on what it found. */
	void (*describe)(const struct evidence *evidence, GString *text);
	bool reads_gaps; /* lost calls would look like its symptom */
};

/* In the order in which they are applied together. */
#define RULES(X)                \
	X(pin_host_memory)      \
	X(batch_small_copies)   \
	X(prefetch_managed)     \
	X(reuse_allocations)    \
	X(use_graphs)           \
	X(pipeline_copies)      \
	X(leave_default_stream) \
	X(remove_sync)          \
	X(overlap_cpu_gpu)      \
	X(feed_the_gpu)

#define DECLARE_RULE(name) extern const struct rule name##_rule;
RULES(DECLARE_RULE)

#define NUMBER_RULE(name) RULE_##name,
enum {
	RULES(NUMBER_RULE) RULE_COUNT
};

extern const struct rule *const all_rules[RULE_COUNT];

static inline void shorten(int64_t *time_ns, int64_t most_ns)
{
	*time_ns = MIN(*time_ns, most_ns);
}

/* The step no longer waits, and takes no longer than `cost_ns`. */
static inline void unblock(struct plan *plan, uint32_t step, int64_t cost_ns)
{
	const struct step_nodes *nodes = &plan->model->steps[step];
	if (nodes->wait_edge != NONE) {
		plan->lag_ns[nodes->wait_edge] = DROPPED;
		cost_ns = MIN(cost_ns, span_ns(plan->model->piece->steps[step].time));
		plan->cost_ns[nodes->resume] = 0;
		plan->cost_ns[nodes->call] = cost_ns;
	}
	shorten(&plan->cost_ns[nodes->call], cost_ns);
}

/* The host's own time before a step, as it was in the trace. */
static inline int64_t gap_before_ns(const struct model *model, uint32_t step)
{
	return model->lag_ns.at[model->steps[step].gap_edge];
}

/* Whether page faults took most of that time, which makes it a matter for prefetch-managed. */
bool host_was_paging(const struct piece *piece, struct span time);

/*
 * Whether a kernel runs for the first time soon after a step. Host time before such a step is taken
 * to be loading and setting up, which a longer run would not repeat.
 */
bool is_warm_up(const struct model *model, uint32_t step);
