/*
 * The join, which is the second pass of the ordering stage. It ties each record of GPU work,
 * waiting or allocation to the call that made it: the call of its process that has its correlation
 * id. Ids wrap around, so of several such calls it takes the nearest in time.
 */
#pragma once

#include "analysis/base/progress.h"
#include "analysis/order/host_pass.h"
#include "analysis/sort/sorter.h"

/* The order of both sorters. */
struct sort_key join_key(const struct record *record);

/*
 * Drains both sorters and emits their records, except declared traffic and spins whose launch
 * ran no kernel. Returns false if `progress` was interrupted.
 */
bool join(struct sorter *calls, struct sorter *dependents, struct losses *losses,
	  struct progress *progress, record_consumer *emit, void *data);
