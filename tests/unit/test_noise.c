/* Tests the margins of `cutide diff` against the published table of Student's t. */
#include <glib.h>

#include "analysis/diff/noise.h"

static void test_t_quantile(void)
{
	static const double risks[] = { 0.05, 0.01, 0.001 }; /* two-sided */
	static const struct {
		const char *name;
		double freedom, want[G_N_ELEMENTS(risks)];
	} cases[] = {
		{ "1", 1, { 12.706, 63.657, 636.619 } },
		{ "2", 2, { 4.303, 9.925, 31.599 } },
		{ "3", 3, { 3.182, 5.841, 12.924 } },
		{ "4", 4, { 2.776, 4.604, 8.610 } },
		{ "5", 5, { 2.571, 4.032, 6.869 } },
		{ "10", 10, { 2.228, 3.169, 4.587 } },
		{ "29", 29, { 2.045, 2.756, 3.659 } },
		{ "30", 30, { 2.042, 2.750, 3.646 } },
		{ "100", 100, { 1.984, 2.626, 3.390 } },
		{ "a fraction is rounded down", 4.9, { 2.776, 4.604, 8.610 } },
		{ "over 100 count as 100", 5000, { 1.984, 2.626, 3.390 } },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		struct spread spread = { 0 };
		spread_add(&spread, 1, cases[i].freedom);
		for (size_t j = 0; j < G_N_ELEMENTS(risks); j++)
			g_assert_cmpfloat_with_epsilon(spread_margin(spread, risks[j]),
						       cases[i].want[j], 0.0005);
	}
}

/* The margin is t at 5% for Welch's degrees of freedom, times the root of the variance. */
static void test_welch(void)
{
	static const struct {
		const char *name;
		size_t a_count, b_count;
		double a[3], b[3], want;
	} cases[] = {
		{ "variance 3 + 3, 4 degrees", 3, 3, { 0, 3, 6 }, { 10, 13, 16 }, 2.776 * 2.4495 },
		{ "variance 1 + 3, 2.9 degrees", 2, 3, { 0, 2 }, { 0, 3, 6 }, 4.303 * 2 },
		{ "a lone value: variance 9 + 3", 1, 3, { 5 }, { 0, 3, 6 }, 4.303 * 3.4641 },
		{ "no variance", 2, 2, { 1, 1 }, { 7, 7 }, 0 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_test_message("%s", cases[i].name);
		struct spread spread = spread_of_samples(cases[i].a, cases[i].a_count, cases[i].b,
							 cases[i].b_count);
		g_assert_cmpfloat_with_epsilon(spread_margin(spread, 0.05), cases[i].want, 0.002);
	}
}

/* Two parts of variance 2, with 5 degrees of freedom each, have variance 4 and 10 degrees. */
static void test_join(void)
{
	struct spread part = { 0 };
	spread_add(&part, 2, 5);
	g_assert_cmpfloat_with_epsilon(spread_margin(spread_join(part, part), 0.05), 2.228 * 2,
				       0.001);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/noise/t-quantile", test_t_quantile);
	g_test_add_func("/noise/welch", test_welch);
	g_test_add_func("/noise/join", test_join);
	return g_test_run();
}
