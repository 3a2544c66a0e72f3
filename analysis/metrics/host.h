/* The table `host_and_gpu`: whether the host worked or waited while its GPU work ran. */
#pragma once

#include "analysis/table/report.h"

struct host_row {
	struct row row;
	int64_t gpu_busy_ns, waiting_ns, both_ns, cpu_work_ns, cpu_work_hidden_ns;
	double cpu_work_hidden_percent;
};

extern const struct table_def host_table;
