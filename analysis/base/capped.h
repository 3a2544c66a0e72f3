/* Saturating arithmetic: sums that stop at INT64_MAX, since a damaged trace could overflow them. */
#pragma once

#include <stdint.h>

static inline int64_t capped(uint64_t value)
{
	return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

/* Neither may be negative. */
static inline void add_capped(int64_t *sum, int64_t value)
{
	*sum = capped((uint64_t)*sum + (uint64_t)value);
}
