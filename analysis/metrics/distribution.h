/*
 * A histogram of values that are not negative, for percentiles, means and deviations in bounded
 * memory.
 */
#pragma once

#include <stdint.h>

struct bucket;

/* All zero is an empty distribution. The sum stops at INT64_MAX. */
struct distribution {
	int64_t count, sum, least, most;
	double squares;		/* of the deviations from the mean, summed */
	struct bucket *buckets; /* owned; none while all values are equal */
	uint16_t *hints;	/* owned; by a hash of a bucket, where it was last found */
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

/*
 * The sample standard deviation; NO_VALUE for fewer than two values. Keeping it doubles the cost of
 * adding, so it is valid only if every value was added with distribution_add_for_stddev().
 */
void distribution_add_for_stddev(struct distribution *distribution, int64_t value);
int64_t distribution_stddev(const struct distribution *distribution);

/* How many values the trimmed mean keeps: from five on, a tenth (rounded up) goes at each end. */
static inline int64_t trimmed_count(int64_t count)
{
	return count < 5 ? count : count - 2 * ((count + 9) / 10);
}

struct trimmed {
	int64_t mean;  /* within 0.8%; NO_VALUE if there are no values */
	int64_t error; /* the mean's standard error, after Yuen; NO_VALUE for fewer than two */
};

/* A mean that warm-up and stray delays do not move. */
struct trimmed distribution_trimmed(const struct distribution *distribution);
