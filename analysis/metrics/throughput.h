/* An accumulator of the bytes that some copies or migrations moved, and of their rate. */
#pragma once

#include "analysis/base/capped.h"
#include "analysis/metrics/metric.h"

/* All zero is nothing moved. */
struct throughput {
	int64_t count, bytes;
	struct interval_union time;
	/* Of only the records with a size and a positive duration. */
	int64_t rated_bytes;
	struct interval_union rated_time;
};

/* Takes a record that has `data`. True if it has a rate of its own. */
static inline bool throughput_add(struct throughput *moved, const struct sample *sample)
{
	const struct record *record = sample->record;
	union_add(&moved->time, sample->time);
	if (!sample->counted)
		return false;
	moved->count += record->data.count;
	add_capped(&moved->bytes, record->data.bytes);
	if (record->data.bytes == 0 || span_ns(record->time) == 0)
		return false;
	add_capped(&moved->rated_bytes, record->data.bytes);
	union_add(&moved->rated_time, record->time);
	return true;
}

static inline double throughput_gb_per_s(const struct throughput *moved)
{
	return gb_per_s(moved->rated_bytes, moved->rated_time.total_ns);
}
