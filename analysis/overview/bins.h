/*
 * A histogram over time: how much of each bin some spans cover, in a fixed number of bins. The bins
 * start with the first span, and double in width whenever a span ends past the last of them.
 */
#pragma once

#include <stddef.h>

#include "analysis/base/span.h"

#define BINS_MAX_STRIPS 19

/* Set `capacity`, which is even, and leave the rest zero. */
struct bins {
	size_t capacity;
	size_t count; /* that are in use */
	int64_t origin_ns;
	int shift; /* a bin is 2^shift ns wide */
	/* Each is the union of the spans added to it. */
	struct strip {
		int64_t *covered_ns; /* by bin; NULL while it is empty */
		int64_t until_ns;
	} strips[BINS_MAX_STRIPS];
};

/* The covered time by bin of a strip, which is allocated if it was empty. */
int64_t *bins_strip(struct bins *bins, int strip);

/* Starts must never go back, over all strips. */
void bins_add(struct bins *bins, int strip, struct span span);

/* Joins each two neighbours. */
void bins_widen(struct bins *bins);

/* The time that a strip covers in a span: exact but for the two bins at its ends. */
double bins_covered_ns(const struct bins *bins, int strip, struct span span);

void bins_clear(struct bins *bins);
