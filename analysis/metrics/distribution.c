#include "analysis/metrics/distribution.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/base/pair_table.h"
#include "analysis/table/table.h"

/* Values that agree in this many leading bits share a bucket. */
#define PRECISION_BITS 8
/* A binary search mispredicts on random durations, so a large histogram caches its lookups. */
#define VALUES_WORTH_HINTS 1024
#define HINT_BITS 9

struct bucket {
	int64_t middle, count, sum;
};

static int64_t middle_of(int64_t value)
{
	int dropped = 64 - __builtin_clzll((uint64_t)value | 1) - PRECISION_BITS;
	return dropped <= 0 ? value : value >> dropped << dropped | INT64_C(1) << (dropped - 1);
}

static struct bucket *get_or_add_bucket(struct distribution *distribution, int64_t middle)
{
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

static inline struct bucket *bucket_for(struct distribution *distribution, int64_t value)
{
	int64_t middle = middle_of(value);
	if (distribution->count < VALUES_WORTH_HINTS)
		return get_or_add_bucket(distribution, middle);
	if (!distribution->hints)
		distribution->hints = g_new0(uint16_t, 1 << HINT_BITS);
	uint16_t *hint = &distribution->hints[pair_hash((void *)middle) >> (32 - HINT_BITS)];
	if (distribution->buckets[*hint].middle != middle)
		*hint = (uint16_t)(get_or_add_bucket(distribution, middle) - distribution->buckets);
	return &distribution->buckets[*hint];
}

void distribution_add(struct distribution *distribution, int64_t value)
{
	if (distribution->count == 0)
		distribution->least = distribution->most = value;
	if (distribution->bucket_count == 0 && value != distribution->least) {
		struct bucket *bucket =
			get_or_add_bucket(distribution, middle_of(distribution->least));
		bucket->count = distribution->count;
		bucket->sum = distribution->sum;
	}
	if (distribution->bucket_count > 0) {
		struct bucket *bucket = bucket_for(distribution, value);
		bucket->count++;
		add_capped(&bucket->sum, value);
	}
	distribution->count++;
	add_capped(&distribution->sum, value);
	distribution->least = MIN(distribution->least, value);
	distribution->most = MAX(distribution->most, value);
}

void distribution_add_for_stddev(struct distribution *distribution, int64_t value)
{
	double count = (double)distribution->count, sum = (double)distribution->sum;
	distribution_add(distribution, value);
	if (distribution->bucket_count == 0)
		return;
	/* Welford's update, which does not cancel as a sum of squares would. */
	double deviation = (double)value - sum / count;
	distribution->squares += deviation * deviation * count / (count + 1);
}

void distribution_clear(struct distribution *distribution)
{
	g_free(distribution->buckets);
	g_free(distribution->hints);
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

int64_t distribution_stddev(const struct distribution *distribution)
{
	if (distribution->count < 2)
		return NO_VALUE;
	return rounded(sqrt(distribution->squares / (double)(distribution->count - 1)));
}

/* Of the values that trimming keeps, each taken as its bucket's mean less `centre`. */
struct moments {
	double sum, squares, first, last;
};

static struct moments kept_moments(const struct distribution *distribution, int64_t cut,
				   double centre)
{
	struct moments moments = { 0 };
	int64_t below = 0;
	for (uint32_t i = 0; i < distribution->bucket_count; i++) {
		const struct bucket *bucket = &distribution->buckets[i];
		int64_t kept =
			MIN(below + bucket->count, distribution->count - cut) - MAX(below, cut);
		if (kept > 0) {
			double value = (double)bucket->sum / (double)bucket->count - centre;
			moments.sum += (double)kept * value;
			moments.squares += (double)kept * value * value;
			moments.first = below <= cut ? value : moments.first;
			moments.last = value;
		}
		below += bucket->count;
	}
	return moments;
}

struct trimmed distribution_trimmed(const struct distribution *distribution)
{
	int64_t count = distribution->count, cut = (count - trimmed_count(count)) / 2;
	if (!distribution->buckets)
		return (struct trimmed){ count ? distribution->least : NO_VALUE,
					 count > 1 ? 0 : NO_VALUE };
	double kept = (double)trimmed_count(count);
	double mean = kept_moments(distribution, cut, 0).sum / kept;

	/* The error comes from all values, with each trimmed one moved to the nearest kept. */
	struct moments m = kept_moments(distribution, cut, mean);
	double sum = m.sum + (double)cut * (m.first + m.last);
	double squares = m.squares + (double)cut * (m.first * m.first + m.last * m.last) -
			 sum * sum / (double)count;
	return (struct trimmed){ rounded(mean),
				 rounded(sqrt(MAX(squares, 0) / (kept * (kept - 1)))) };
}
