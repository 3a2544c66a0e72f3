/* Runs a model forward in time, as it is or as a rule has changed it. */
#pragma once

#include "analysis/advice/model.h"

/* As a lag: the edge is gone. */
#define DROPPED (INT64_MIN / 2)

/* A copy of the model's costs and lags for rules to change. All zero is an empty one. */
struct plan {
	const struct model *model;
	int64_t *cost_ns, *lag_ns;
	uint32_t *also_after; /* by node: an earlier node that it must follow as well, or 0 */
	struct span *times;   /* by node, from the last replay; the piece starts at 0 */
};

/* Makes it the plan that changes nothing. */
void plan_reset(struct plan *plan, const struct model *model);
void plan_clear(struct plan *plan);

/* The end-to-end time. */
int64_t replay(struct plan *plan);

/* The same for a changed plan, in which copies that newly cross each other slow each other down. */
int64_t replay_changed(struct plan *plan);

/* Adds up the chain of nodes that decided the last replay's end. */
void add_critical_path(const struct plan *plan, int64_t parts_ns[PART_COUNT]);
