/*
 * When the longest instance of a table's row was, for the tables whose rows cannot be told from a
 * bar: what they group by is declared beside the work, or is no part of its name.
 */
#pragma once

#include "analysis/metrics/metric.h"

#define LONGEST_KEYS 3

/* The records that it needs besides those that are drawn. */
#define LONGEST_TYPES                                                                           \
	(RECORD_BIT(RECORD_TRAFFIC) | RECORD_BIT(RECORD_SPIN) | RECORD_BIT(RECORD_COLLECTIVE) | \
	 RECORD_BIT(RECORD_ALLOCATION))

struct longest_row {
	const char *table;
	uint32_t owner;
	const char *keys[LONGEST_KEYS]; /* the cells that say which row it is; NULL past the last */
	int64_t group_size;		/* of a matched collective; else 0 */
};

struct longest_instance {
	struct longest_row row;
	struct span time;
	bool on_host;
	uint32_t place; /* its process if it is on the host, and else its device */
};

struct longest;
struct longest *longest_new(const struct catalog *catalog);
void longest_free(struct longest *longest);

void longest_add(struct longest *longest, const struct sample *sample);

/* Makes a gap the instance of a row of `idle_causes`. */
void longest_set_gap(struct longest *longest, uint32_t device, const char *cause, struct span gap);

/* struct longest_instance *, in the order met. The caller owns the reference. */
GPtrArray *longest_instances(const struct longest *longest);
