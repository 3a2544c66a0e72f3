/* The findings on a job's ranks: the straggler and what it did longer, or why there is none. */
#pragma once

#include "analysis/metrics/lateness.h"

#define STRAGGLER_FINDING "straggler"

void rank_findings_add(struct report *report, const struct rank *ranks, guint count,
		       const struct lateness *lateness);
