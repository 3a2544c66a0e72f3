/*
 * Statistics of measurement noise: how far two times may differ by chance alone, by Welch's t-test.
 * docs/diff.md gives the reasoning.
 */
#pragma once

#include <stddef.h>

/* The uncertainty of an estimate, which may be a sum of independent ones. All zero is none. */
struct spread {
	double variance;
	double welch_sum; /* the sum of each part's variance² ÷ its degrees of freedom */
};

/* Adds a part whose variance was estimated with `freedom` > 0 degrees of freedom. */
void spread_add(struct spread *spread, double variance, double freedom);

/* The spread of a sum or a difference. */
struct spread spread_join(struct spread a, struct spread b);

/*
 * The spread of the difference between two samples' means, of which at least one has two values.
 * A lone value is taken to vary as the other sample does.
 */
struct spread spread_of_samples(const double *a, size_t a_count, const double *b, size_t b_count);

/* The error, in either direction, that chance passes with probability `risk` (Welch's t). */
double spread_margin(struct spread spread, double risk);

double mean_of(const double *values, size_t count);
