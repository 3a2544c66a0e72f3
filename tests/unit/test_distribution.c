/* Tests distributions by cases worked by hand, and against a sorted array of all the values. */
#include "analysis/metrics/distribution.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/compare.h"
#include "analysis/table/table.h"

#define BIG INT64_C(1000000000000000)

static struct distribution distribution_of(const int64_t *values, size_t count)
{
	struct distribution distribution = { 0 };
	for (size_t i = 0; i < count; i++)
		distribution_add_for_stddev(&distribution, values[i]);
	return distribution;
}

/*
 * The trimmed mean's error is √(S ÷ (h × (h − 1))): h values are kept, and S is the sum of squared
 * deviations once each trimmed value is replaced by the nearest kept one.
 */
static void test_small_samples(void)
{
	/* clang-format off */
	static const struct {
		const char *name;
		size_t count;
		int64_t values[11];
		int64_t median, mean, stddev, trimmed_mean, trimmed_error;
	} cases[] = {
		{ "none", 0, { 0 }, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE },
		{ "one", 1, { 1001 }, 1001, 1001, NO_VALUE, 1001, NO_VALUE },
		{ "equal", 3, { 1001, 1001, 1001 }, 1001, 1001, 0, 1001, 0 },
		{ "equal at first; S = 2700", 4, { 10, 10, 10, 70 }, 10, 25, 30, 25, 15 },
		{ "four are all kept; S = 5000", 4, { 100, 10, 30, 20 }, 20, 40, 41, 40, 20 },
		{ "five lose one at each end; S = 400", 5, { 250, 10, 20, 30, 40 },
		  30, 70, 101, 30, 8 },
		{ "ten lose one; S = 6650", 10, { 10, 20, 30, 40, 50, 60, 70, 80, 90, 250 },
		  50, 70, 68, 55, 11 },
		{ "eleven lose two; S = 6400", 11, { 0, 7, 10, 20, 30, 40, 50, 60, 70, 200, 250 },
		  40, 67, 82, 40, 12 },
	};
	/* clang-format on */
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		struct distribution distribution = distribution_of(cases[i].values, cases[i].count);
		g_assert_cmpint(distribution_percentile(&distribution, 50), ==, cases[i].median);
		g_assert_cmpint(distribution_mean(&distribution), ==, cases[i].mean);
		g_assert_cmpint(distribution_stddev(&distribution), ==, cases[i].stddev);
		struct trimmed trimmed = distribution_trimmed(&distribution);
		g_assert_cmpint(trimmed.mean, ==, cases[i].trimmed_mean);
		g_assert_cmpint(trimmed.error, ==, cases[i].trimmed_error);
		distribution_clear(&distribution);
	}
}

/* A sum of squares would lose these deviations. Their variance is 30 × 10⁶. */
static void test_stddev_of_large_values(void)
{
	const int64_t values[] = { BIG + 4000, BIG + 7000, BIG + 13000, BIG + 16000 };
	struct distribution distribution = distribution_of(values, G_N_ELEMENTS(values));
	g_assert_cmpint(distribution_stddev(&distribution), ==, 5477);
	distribution_clear(&distribution);
}

static void test_sum_saturates(void)
{
	const int64_t values[] = { INT64_MAX, 1, INT64_MAX };
	struct distribution distribution = distribution_of(values, G_N_ELEMENTS(values));
	g_assert_cmpint(distribution.sum, ==, INT64_MAX);
	distribution_clear(&distribution);
}

static int compare_values(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void assert_within(int64_t got, double want, double share)
{
	g_assert_cmpfloat_with_epsilon((double)got, want, want * share + 0.51);
}

/* The sum of the squared deviations from the mean. */
static double sum_of_squares(const int64_t *values, size_t count)
{
	double sum = 0, squares = 0;
	for (size_t i = 0; i < count; i++)
		sum += (double)values[i];
	for (size_t i = 0; i < count; i++)
		squares += pow((double)values[i] - sum / (double)count, 2);
	return squares;
}

static void test_large_samples(void)
{
	static const struct {
		const char *name;
		size_t count;	 /* a multiple of 100 */
		double from, to; /* the values are 2 to a random power between these */
	} cases[] = {
		{ "small values", 500, 0, 9 },
		{ "one doubling, where buckets are widest for their values", 1000, 20, 21 },
		{ "1 ns to 18 minutes", 50000, 0, 40 },
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		size_t count = cases[i].count, cut = count / 10;
		g_autofree int64_t *values = g_new(int64_t, count);
		for (size_t j = 0; j < count; j++)
			values[j] = (int64_t)exp2(
				g_rand_double_range(random, cases[i].from, cases[i].to));
		struct distribution distribution = distribution_of(values, count);
		qsort(values, count, sizeof(*values), compare_values);

		g_assert_cmpint(distribution_percentile(&distribution, 0), ==, values[0]);
		g_assert_cmpint(distribution_percentile(&distribution, 100), ==, values[count - 1]);
		for (int percent = 1; percent < 100; percent++) {
			size_t rank = count / 100 * percent;
			assert_within(distribution_percentile(&distribution, percent),
				      (double)values[rank - 1], 0.004);
		}
		assert_within(distribution_stddev(&distribution),
			      sqrt(sum_of_squares(values, count) / (double)(count - 1)), 1e-9);

		double kept = (double)(count - 2 * cut), kept_sum = 0;
		for (size_t j = cut; j < count - cut; j++)
			kept_sum += (double)values[j];
		for (size_t j = 0; j < count; j++)
			values[j] = values[CLAMP(j, cut, count - cut - 1)];
		struct trimmed trimmed = distribution_trimmed(&distribution);
		assert_within(trimmed.mean, kept_sum / kept, 0.008);
		assert_within(trimmed.error,
			      sqrt(sum_of_squares(values, count) / (kept * (kept - 1))), 0.008);
		distribution_clear(&distribution);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/distribution/small-samples", test_small_samples);
	g_test_add_func("/distribution/stddev-of-large-values", test_stddev_of_large_values);
	g_test_add_func("/distribution/sum-saturates", test_sum_saturates);
	g_test_add_func("/distribution/large-samples", test_large_samples);
	return g_test_run();
}
