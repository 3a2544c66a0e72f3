/* Sort keys for records by time. */
#pragma once

#include "analysis/base/heap.h"
#include "analysis/base/span.h"

static inline uint64_t time_order(int64_t time_ns)
{
	return (uint64_t)time_ns ^ UINT64_C(1) << 63;
}

/* By start; then by rank, which is below 32; then the longer first; then by 16 bits of `tie`. */
static inline struct sort_key time_key(struct span time, unsigned rank, uint64_t tie)
{
	const uint64_t longest_ns = (UINT64_C(1) << 43) - 1;
	uint64_t shortness = longest_ns - MIN((uint64_t)span_ns(time), longest_ns);
	return (struct sort_key){ time_order(time.start_ns),
				  (uint64_t)rank << 59 | shortness << 16 | (tie & 0xffff) };
}
