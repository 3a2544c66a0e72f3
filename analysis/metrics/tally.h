/* How much GPU work there was, of each type, and for how long any of it ran. */
#pragma once

#include "analysis/capped.h"
#include "analysis/metrics/metric.h"

/* All zero is an empty tally. */
struct tally {
	int64_t kernels, copies, memsets;
	int64_t copied_bytes;
	struct cover busy;
};

/* Takes a kernel, a copy or a memset. */
static inline void tally_add(struct tally *tally, const struct sample *sample)
{
	const struct record *record = sample->record;
	cover_add(&tally->busy, sample->time);
	if (!sample->counted)
		return;
	tally->kernels += record->type == RECORD_KERNEL;
	tally->memsets += record->type == RECORD_MEMSET;
	if (record->type == RECORD_COPY) {
		tally->copies += record->data.count;
		add_capped(&tally->copied_bytes, record->data.bytes);
	}
}

/* A sum of sizes is not traced if there were copies and none had one. */
static inline int64_t traced_bytes(int64_t bytes, int64_t copies)
{
	return bytes == 0 && copies > 0 ? NOT_TRACED : bytes;
}
