/*
 * The table `overlap`: for how long compute, copies and communication ran on each device, alone and
 * together.
 */
#pragma once

#include "analysis/table/report.h"

struct overlap_row {
	struct row row;
	int64_t kernels, copies, memsets;
	int64_t start_ns, span_ns, untraced_ns, busy_ns, busy_outside_ns;
	int64_t idle_ns, unaccounted_ns, known_idle_ns;
	int64_t compute_ns, comm_ns, copy_ns, copy_hidden_ns, comm_hidden_ns;
	int64_t compute_only_ns, copy_only_ns, comm_only_ns, memset_only_ns, other_ns;
	double overlap_percent;
	int64_t bidirectional_ns, concurrent_kernels_ns, peak_concurrent_kernels, kernel_sum_ns;
};

/*
 * NULL unless work outside the windows makes the device look busier than it was. Else a sentence
 * that says so, which the caller owns.
 */
char *overlap_describe_bias(const struct overlap_row *row);

extern const struct table_def overlap_table;

/* Whether any device has a kernel, a copy or a memset in the report. */
bool overlap_has_work(const struct report *report);
