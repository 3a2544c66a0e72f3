#include "analysis/overview/bins.h"

#include <glib.h>
#include <stdbool.h>

void bins_widen(struct bins *bins)
{
	for (int strip = 0; strip < BINS_MAX_STRIPS; strip++) {
		int64_t *covered_ns = bins->strips[strip].covered_ns;
		for (size_t i = 1; covered_ns && i < bins->count; i++) {
			covered_ns[i / 2] += covered_ns[i];
			covered_ns[i] = 0;
		}
	}
	bins->count = (bins->count + 1) / 2;
	bins->shift++;
}

/* The part of a bin that a span covers. The span counts from the origin, and meets the bin. */
static int64_t part_ns(const struct bins *bins, size_t bin, struct span span)
{
	uint64_t start_ns = bin << bins->shift, end_ns = (bin + 1) << bins->shift;
	return (int64_t)(MIN(end_ns, (uint64_t)span.end_ns) -
			 MAX(start_ns, (uint64_t)span.start_ns));
}

int64_t *bins_strip(struct bins *bins, int index)
{
	if (!bins->strips[index].covered_ns)
		bins->strips[index].covered_ns = g_new0(int64_t, bins->capacity);
	return bins->strips[index].covered_ns;
}

void bins_add(struct bins *bins, int index, struct span span)
{
	struct strip *strip = &bins->strips[index];
	span.start_ns = MAX(span.start_ns, strip->until_ns);
	if (span.end_ns <= span.start_ns)
		return;
	strip->until_ns = span.end_ns;
	if (bins->count == 0)
		bins->origin_ns = span.start_ns;
	int64_t *covered_ns = bins_strip(bins, index);

	span = (struct span){ span.start_ns - bins->origin_ns, span.end_ns - bins->origin_ns };
	while ((size_t)(span.end_ns - 1) >> bins->shift >= bins->capacity)
		bins_widen(bins);
	size_t last = (span.end_ns - 1) >> bins->shift;
	for (size_t bin = span.start_ns >> bins->shift; bin <= last; bin++)
		covered_ns[bin] += part_ns(bins, bin, span);
	bins->count = MAX(bins->count, last + 1);
}

/*
 * Where in a bin its work lies is not known. Beside work on one side only, it is taken to touch
 * that side, so that solid work does not smear past its ends; else it is taken as spread evenly.
 */
static double covered_in_bin_ns(const struct bins *bins, const int64_t *covered_ns, size_t bin,
				struct span span)
{
	bool before = bin > 0 && covered_ns[bin - 1] > 0,
	     after = bin + 1 < bins->count && covered_ns[bin + 1] > 0;
	int64_t width_ns = INT64_C(1) << bins->shift, start_ns = (int64_t)bin * width_ns;
	if (before == after)
		return (double)covered_ns[bin] * (double)part_ns(bins, bin, span) /
		       (double)width_ns;
	start_ns += before ? 0 : width_ns - covered_ns[bin];
	return (double)span_overlap_ns(span, (struct span){ start_ns, start_ns + covered_ns[bin] });
}

double bins_covered_ns(const struct bins *bins, int strip, struct span span)
{
	const int64_t *covered_ns = bins->strips[strip].covered_ns;
	if (!covered_ns || span.end_ns <= MAX(span.start_ns, bins->origin_ns))
		return 0;
	span = (struct span){ MAX(span.start_ns - bins->origin_ns, 0),
			      span.end_ns - bins->origin_ns };
	size_t last = MIN((size_t)(span.end_ns - 1) >> bins->shift, bins->count - 1);
	double sum = 0;
	for (size_t bin = span.start_ns >> bins->shift; bin <= last; bin++)
		sum += covered_in_bin_ns(bins, covered_ns, bin, span);
	return sum;
}

void bins_clear(struct bins *bins)
{
	for (int strip = 0; strip < BINS_MAX_STRIPS; strip++)
		g_clear_pointer(&bins->strips[strip].covered_ns, g_free);
}
