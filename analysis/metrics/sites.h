/* The tables `sites` and `call_tree`: what the calls of each place in the program cost. */
#pragma once

#include "analysis/table/report.h"

struct site_row {
	struct row row;
	const char *site, *file, *function;
	int64_t line;
	bool exact_line;
	int64_t calls, gpu_ns, bytes, blocked_ns, idle_ns;
	const char *caller; /* of a site */
	/* Of the tree: */
	const char *name;
	int64_t depth, self_gpu_ns;
};

extern const struct table_def site_table, call_tree_table;

/* What rows are ranked by. */
static inline double site_weight(const struct site_row *row)
{
	return (double)MAX(row->gpu_ns, 0) + (double)MAX(row->blocked_ns, 0) +
	       (double)MAX(row->idle_ns, 0);
}
