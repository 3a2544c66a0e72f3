/* The table `ranges`: the ranges of each process by name. */
#pragma once

#include "analysis/table/report.h"

struct range_row {
	struct row row;
	const char *name, *kind;
	int64_t count, time_ns, mean_ns, median_ns, max_ns, typical_ns, typical_error_ns;
	int64_t gpu_ns, kernels, copies, memsets, bytes;
	bool partial;
	int64_t other_threads_gpu_ns, self_ns, self_gpu_ns;
	double overlap_percent;
};

extern const struct table_def range_table;
