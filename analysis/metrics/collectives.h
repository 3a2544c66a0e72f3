#pragma once

#include "analysis/report/report.h"

struct collective_row {
	struct row row;
	const char *collective;
	int64_t count, time_ns, hidden_ns, exposed_ns;
	double hidden_percent;
	int64_t mean_ns, max_ns;
	/* Not columns. */
	uint32_t kind;	  /* below COLLECTIVE_COUNT */
	uint32_t process; /* the first to communicate on the device */
};

#define COLLECTIVE_COUNT 13

extern const struct table_def collective_table;
