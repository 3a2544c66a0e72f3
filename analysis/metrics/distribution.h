/* The spread of any number of values that are not negative, in bounded memory. */
#pragma once

#include <stdint.h>

struct bucket;

/* All zero is an empty distribution. The sum stops at INT64_MAX. */
struct distribution {
	int64_t count, sum, least, most;
	struct bucket *buckets; /* owned; none while all values are equal */
	uint32_t bucket_count;
};

void distribution_add(struct distribution *distribution, int64_t value);
void distribution_clear(struct distribution *distribution);

/*
 * The least value that `percent` of the values do not exceed, within 0.4%; exact for the least
 * and the greatest. NO_VALUE if there are no values, and so is the mean.
 */
int64_t distribution_percentile(const struct distribution *distribution, int percent);
int64_t distribution_mean(const struct distribution *distribution);
