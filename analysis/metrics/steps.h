/* The table `step_summary`: how many steps each process has, and how long they take. */
#pragma once

#include "analysis/metrics/distribution.h"
#include "analysis/table/report.h"

struct step_summary_row {
	struct row row;
	const char *name;
	int64_t count, listed, min_ns, median_ns, p95_ns, max_ns, outliers;
};

/* Steps that are longer than this are outliers among these. Infinite if none can be. */
double step_outlier_above_ns(const struct distribution *values);

extern const struct table_def step_summary_table;
