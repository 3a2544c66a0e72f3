/* The table `wall`: where each process's wall time went. */
#pragma once

#include "analysis/table/report.h"

struct wall_row {
	struct row row;
	int64_t wall_ns, startup_ns, allocation_ns, copy_ns, kernel_ns, other_ns, waiting_ns;
};

extern const struct table_def wall_table;
