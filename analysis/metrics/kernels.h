/* The table `kernel_names`: the kernels of each device by name. */
#pragma once

#include "analysis/table/report.h"

struct kernel_row {
	struct row row;
	const char *name, *short_name;
	bool communication;
	int64_t count, total_ns;
	double total_percent;
	int64_t mean_ns, median_ns, p99_ns, min_ns, max_ns, stddev_ns;
	const char *shape, *grid, *block;
	bool shape_varies;
	int64_t registers, shared_bytes, local_bytes;
};

extern const struct table_def kernel_table;
