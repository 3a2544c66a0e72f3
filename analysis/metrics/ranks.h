/* What the comparison of ranks tells the advice. */
#pragma once

#include "analysis/table/report.h"

struct straggler {
	const char *name;
	int64_t cost_ns;     /* how much longer its peers waited than it did, while it was late */
	int64_t collectives; /* that it was last to join */
};

/* The worst, once the ranks are concluded. All zero for none, or if it shares its GPU. */
struct straggler ranks_straggler(const struct report *report);
