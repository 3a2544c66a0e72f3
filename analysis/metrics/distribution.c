#include "analysis/metrics/distribution.h"

#include <string.h>

#include "analysis/capped.h"
#include "analysis/report/table.h"

/* Values that agree in this many leading bits share a bucket. */
#define PRECISION_BITS 8

struct bucket {
	int64_t middle, count;
};

static int64_t middle_of(int64_t value)
{
	int dropped = 64 - __builtin_clzll((uint64_t)value | 1) - PRECISION_BITS;
	return dropped <= 0 ? value : value >> dropped << dropped | INT64_C(1) << (dropped - 1);
}

static struct bucket *bucket_for(struct distribution *distribution, int64_t value)
{
	int64_t middle = middle_of(value);
	uint32_t count = distribution->bucket_count, low = 0, high = count;
	while (low < high) {
		uint32_t probe = (low + high) / 2;
		if (distribution->buckets[probe].middle < middle)
			low = probe + 1;
		else
			high = probe;
	}
	if (low == count || distribution->buckets[low].middle != middle) {
		/* The room doubles each time that the count reaches a power of two. */
		if ((count & (count - 1)) == 0)
			distribution->buckets =
				g_renew(struct bucket, distribution->buckets, MAX(1, 2 * count));
		memmove(distribution->buckets + low + 1, distribution->buckets + low,
			(count - low) * sizeof(struct bucket));
		distribution->buckets[low] = (struct bucket){ middle, 0 };
		distribution->bucket_count++;
	}
	return &distribution->buckets[low];
}

void distribution_add(struct distribution *distribution, int64_t value)
{
	if (distribution->count == 0)
		distribution->least = distribution->most = value;
	if (distribution->bucket_count == 0 && value != distribution->least)
		bucket_for(distribution, distribution->least)->count = distribution->count;
	if (distribution->bucket_count > 0)
		bucket_for(distribution, value)->count++;
	distribution->count++;
	add_capped(&distribution->sum, value);
	distribution->least = MIN(distribution->least, value);
	distribution->most = MAX(distribution->most, value);
}

void distribution_clear(struct distribution *distribution)
{
	g_free(distribution->buckets);
	*distribution = (struct distribution){ 0 };
}

int64_t distribution_percentile(const struct distribution *distribution, int percent)
{
	if (distribution->count == 0)
		return NO_VALUE;
	int64_t rank = (distribution->count * percent + 99) / 100;
	if (rank <= 1 || !distribution->buckets)
		return distribution->least;
	if (rank == distribution->count)
		return distribution->most;
	const struct bucket *bucket = distribution->buckets;
	while ((rank -= bucket->count) > 0)
		bucket++;
	return CLAMP(bucket->middle, distribution->least, distribution->most);
}

int64_t distribution_mean(const struct distribution *distribution)
{
	return distribution->count ? distribution->sum / distribution->count : NO_VALUE;
}
