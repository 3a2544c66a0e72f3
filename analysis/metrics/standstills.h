/* The table `standstills`: why each device ran nothing although it had something to do. */
#pragma once

#include "analysis/order/record.h"
#include "analysis/table/report.h"

/* A smaller share of the time gets no sentence of its own. */
#define STANDSTILL_NOTABLE_PERCENT 2

struct standstill_row {
	struct row row;
	const char *cause;
	int64_t count, time_ns;
	bool unaccounted;
};

extern const struct table_def standstill_table;

/* The sum of a device's rows that are unaccounted for. */
int64_t standstills_unaccounted_ns(const struct report *report, uint32_t device);

/* Adds a finding for unaccounted time, and one for host functions, where those are notable. */
void standstills_explain(struct report *report);

/* As the table names it. */
const char *gap_cause_label(enum gap_cause cause);
