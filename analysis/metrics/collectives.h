/* The table `collectives`: communication kernels by the collective that they perform. */
#pragma once

#include "analysis/table/report.h"

struct collective_row {
	struct row row;
	const char *collective;
	int64_t count, time_ns, hidden_ns, exposed_ns;
	double hidden_percent;
	int64_t mean_ns, max_ns;
	int64_t process; /* the first to communicate on the device */
};

#define COLLECTIVE_COUNT 13

/* Below COLLECTIVE_COUNT. */
uint32_t collective_kind_of(const struct collective_row *row);

extern const struct table_def collective_table;
