/* The longest gaps in the devices' work, each with the cause that the report would give it. */
#pragma once

#include "analysis/metrics/gaps.h"
#include "analysis/overview/longest.h"

#define MAX_DRAWN_GAPS 20000

struct drawn_gap {
	struct span time;
	const char *host, *range; /* as in the table `longest_gaps` */
	int64_t unaccounted_ns;
	uint32_t device;
	int host_percent;
};

struct drawn_gaps;

/* It tells `longest` which gap has the most of each cause. */
struct drawn_gaps *drawn_gaps_new(const struct report *report, struct longest *longest);
void drawn_gaps_free(struct drawn_gaps *gaps);

/* Takes any record. */
void drawn_gaps_add(struct drawn_gaps *gaps, const struct sample *sample);

/* Appends those of a device to an array of struct drawn_gap, by start. */
void drawn_gaps_copy(const struct drawn_gaps *gaps, uint32_t device, GArray *into);
