/* The two public tables of the advice: one row for each fix, and one for the replay behind them. */
#pragma once

#include "analysis/table/report.h"

struct advice_row {
	struct row row;
	const char *rule;
	int64_t saving_ns, predicted_ns, setup_ns;
	double saving_percent;
	bool at_most;
	const char *title, *text, *evidence, *change, *assumes, *rates;
	const char *range, *buffer, *kernel, *site;
	int64_t count, bytes, streams;
};

struct replay_row {
	struct row row;
	const char *verdict, *text;
	int64_t measured_ns, replayed_ns;
	int64_t compute_ns, copy_ns, comm_ns, host_ns, latency_ns;
	int64_t host_function_ns, unaccounted_ns, first_launch_ns;
	int64_t best_case_ns, combined_saving_ns;
};

extern const struct table_def advice_table, replay_table;
