/* Which row of the table `memory_types` a record counts in. */
#pragma once

#include "analysis/order/record.h"

#define RECORD_MOVES_MEMORY                                                                   \
	(RECORD_BIT(RECORD_COPY) | RECORD_BIT(RECORD_MEMSET) | RECORD_BIT(RECORD_MIGRATION) | \
	 RECORD_BIT(RECORD_TRAFFIC))

/* The row's cells of those names. */
struct memory_type {
	const char *memory, *use, *declared;
};

struct memory_type memory_type_of(const struct record *record);
