/* The table `step_summary`: how many steps each process has, and how long they take. */
#pragma once

#include "analysis/table/report.h"

struct step_summary_row {
	struct row row;
	const char *name;
	int64_t count, listed, min_ns, median_ns, p95_ns, max_ns, outliers;
};

extern const struct table_def step_summary_table;
