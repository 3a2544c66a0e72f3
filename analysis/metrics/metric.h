/*
 * A metric: an accumulator that sees the records in order of time, and the tables that it fills. To
 * add one, write its file and name it in sweep/metric_list.h. Hosts may be swept separately and
 * their summaries merged, so a metric ends in two stages. `finish` adds the rows of each device and
 * process, which must not depend on what else is in the trace. `conclude` then describes the whole,
 * from those rows and the catalog alone.
 */
#pragma once

#include "analysis/base/pair_cache.h"
#include "analysis/order/catalog.h"
#include "analysis/order/record.h"
#include "analysis/table/report.h"

/* A record that the report's range and window let through. */
struct sample {
	const struct record *record;
	/* Its time, cut to the window; empty if it is untimed, so no union takes it. Starts never
	 * go back. */
	struct span time;
	/* It starts inside the window, so its count, bytes, duration and rate are taken, whole. */
	bool counted;
	bool in_range; /* a range is selected, so there may be time between its instances */
	struct pair_cache *cache; /* for the tables of all metrics; it lasts until they finish */
};

/* One that takes no records needs only `tables` and `conclude`. */
struct metric {
	const struct table_def *const *tables; /* ended by NULL */
	unsigned types;			       /* RECORD_BIT()s of the records that it takes */
	unsigned needs; /* if not 0, it takes none from a trace that has none of these types */
	/* The report has the catalog and the options, and no rows yet. */
	void *(*create)(const struct report *report);
	/* In place of `create` and `destroy`: the state is a pair table, whose values this frees.
	 */
	GDestroyNotify free_entry;
	void (*add)(void *state, const struct sample *sample);
	/*
	 * Adds rows of devices and processes, and to its private tables. It may read such rows of
	 * the metrics before it in the list. Labels, and the catalog's losses, are not final yet.
	 */
	void (*finish)(void *state, struct report *report);
	void (*destroy)(void *state);
	/* Adds notes, findings, labels and rows of OWNER_REPORT, after every `finish`; may be NULL.
	 */
	void (*conclude)(struct report *report);
	/* What `finish` hands to `conclude`; may be NULL. Each sweep's rows follow the last one's.
	 */
	const struct table_def *const *private_tables;
};

#define TABLES(...) ((const struct table_def *const[]){ __VA_ARGS__, NULL })
