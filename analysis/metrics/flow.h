/* Bytes moved by some records, and how fast. */
#pragma once

#include "analysis/capped.h"
#include "analysis/metrics/metric.h"

/* All zero is an empty flow. */
struct flow {
	int64_t count, bytes;
	struct cover time;
	/* Of only the records with a size and a positive duration. */
	int64_t rated_bytes;
	struct cover rated_time;
};

/* Takes a record that has `data`. True if it has a rate of its own. */
static inline bool flow_add(struct flow *flow, const struct sample *sample)
{
	const struct record *record = sample->record;
	cover_add(&flow->time, sample->time);
	if (!sample->counted)
		return false;
	flow->count += record->data.count;
	add_capped(&flow->bytes, record->data.bytes);
	if (record->data.bytes == 0 || span_ns(record->time) == 0)
		return false;
	add_capped(&flow->rated_bytes, record->data.bytes);
	cover_add(&flow->rated_time, record->time);
	return true;
}

static inline double flow_gb_per_s(const struct flow *flow)
{
	return gb_per_s(flow->rated_bytes, flow->rated_time.total_ns);
}
