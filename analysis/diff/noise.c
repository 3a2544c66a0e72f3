#include "analysis/diff/noise.h"

#include <glib.h>
#include <math.h>

/* More degrees of freedom would narrow a margin by only a few percent, and take longer. */
#define MAX_FREEDOM 100
/* Rounding hides smaller probabilities. */
#define MIN_RISK 1e-12

void spread_add(struct spread *spread, double variance, double freedom)
{
	spread->variance += variance;
	spread->welch_sum += variance * variance / freedom;
}

struct spread spread_join(struct spread a, struct spread b)
{
	return (struct spread){ a.variance + b.variance, a.welch_sum + b.welch_sum };
}

double mean_of(const double *values, size_t count)
{
	double sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / (double)count;
}

static void add_sample(struct spread *spread, const double *values, size_t count,
		       size_t other_count)
{
	if (count < 2)
		return;
	double mean = mean_of(values, count), squares = 0, freedom = (double)count - 1;
	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	spread_add(spread, squares / freedom * (1 / (double)count + (other_count == 1)), freedom);
}

struct spread spread_of_samples(const double *a, size_t a_count, const double *b, size_t b_count)
{
	struct spread spread = { 0 };
	add_sample(&spread, a, a_count, b_count);
	add_sample(&spread, b, b_count, a_count);
	return spread;
}

/* The probability that Student's |t| < √freedom × tan(angle). For whole degrees the series ends. */
static double probability_within(double angle, int freedom)
{
	int odd = freedom % 2;
	double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
	for (int power = odd; power < freedom - 1; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double spread_margin(struct spread spread, double risk)
{
	if (spread.welch_sum <= 0)
		return 0;
	/* Welch and Satterthwaite's degrees of freedom. Rounding them down widens the margin. */
	double exact = spread.variance * spread.variance / spread.welch_sum + 1e-6;
	int freedom = (int)CLAMP(exact, 1, MAX_FREEDOM);
	double low = 0, high = G_PI_2;
	for (int round = 0; round < 44; round++) {
		double middle = (low + high) / 2;
		if (1 - probability_within(middle, freedom) > MAX(risk, MIN_RISK))
			low = middle;
		else
			high = middle;
	}
	return sqrt(spread.variance * freedom) * tan(low);
}
