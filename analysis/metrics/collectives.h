/* The table `collectives`: communication kernels by the collective that they perform. */
#pragma once

#include "analysis/metrics/metric.h"

struct collective_row {
	struct row row;
	const char *collective;
	int64_t count, time_ns, hidden_ns, exposed_ns;
	double hidden_percent;
	int64_t mean_ns, max_ns, bytes, group_size;
	double bus_gb_per_s;
	int64_t process; /* the first to communicate on the device */
};

extern const struct table_def collective_table;

/* Each communication kernel is exactly one such record, and that says all that is known of it. */
#define RECORD_COMMUNICATION (RECORD_BIT(RECORD_KERNEL) | RECORD_BIT(RECORD_COLLECTIVE))
static inline bool record_is_collective(const struct record *record)
{
	return record->class == CLASS_COMM && !record->described;
}

/*
 * The kind of such a record: as declared, else by a range around its launch, else by its name.
 * `by_name` is a pair table without a destructor, in which it keeps what it has worked out.
 */
enum collective_kind collective_kind_of(const struct catalog *catalog, GHashTable *by_name,
					const struct record *record);

/*
 * The bytes that cross each rank's link in a collective of that size, as NCCL's own tests count
 * them for their bus bandwidth. 0 if that is unknown.
 */
double collective_bus_bytes(enum collective_kind kind, int64_t bytes, int64_t group_size);
