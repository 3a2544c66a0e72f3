/*
 * The second pass of the ordering stage. It ties each record to the call of its process that has
 * its correlation id and is nearest in time, since ids wrap and the nodes of a graph share one.
 */
#pragma once

#include "analysis/base/progress.h"
#include "analysis/order/host_pass.h"
#include "analysis/sort/sorter.h"

/* The order of both sorters. */
struct sort_key join_key(const struct record *record);

/*
 * Drains both sorters and emits all of their records, but for declarations that no kernel ran.
 * Each record is a step of `progress`. False if that interrupted it.
 */
bool join(struct sorter *calls, struct sorter *dependents, struct losses *losses,
	  struct progress *progress, record_consumer *emit, void *data);
