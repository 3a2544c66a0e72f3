/*
 * An accumulator of GPU work: the number of kernels, copies and memsets, and the time in which any
 * of them ran.
 */
#pragma once

#include "analysis/base/capped.h"
#include "analysis/metrics/metric.h"

/* All zero is no work. */
struct work_totals {
	int64_t kernels, copies, memsets;
	int64_t copied_bytes;
	struct interval_union busy;
};

/* Takes a kernel, a copy or a memset. */
static inline void work_totals_add(struct work_totals *totals, const struct sample *sample)
{
	const struct record *record = sample->record;
	union_add(&totals->busy, sample->time);
	if (!sample->counted)
		return;
	totals->kernels += record->type == RECORD_KERNEL;
	totals->memsets += record->type == RECORD_MEMSET;
	if (record->type == RECORD_COPY) {
		totals->copies += record->data.count;
		add_capped(&totals->copied_bytes, record->data.bytes);
	}
}

/* A sum of sizes is not traced if there were copies and none had one. */
static inline int64_t traced_bytes(int64_t bytes, int64_t copies)
{
	return bytes == 0 && copies > 0 ? NOT_TRACED : bytes;
}
