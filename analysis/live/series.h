/*
 * The time series of one device: its figures interval by interval and in total, in fixed memory.
 * Items come in any order, and are held until the caller knows that no earlier one will follow.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/metrics/activity.h"

struct series_item {
	struct span time;
	union {
		int64_t bytes;	  /* of a copy */
		uint64_t name_id; /* of a kernel; for the caller's use */
	};
	uint32_t count;	  /* of records; 0 for time alone */
	uint8_t what;	  /* as activity_add() takes it */
	uint16_t ordinal; /* for the caller's use */
};

/* The item for a record that activity_of() takes. */
struct series_item series_item_of(const struct record *record);

/* Its time from `start_ns` on, if any, as an item with no count and no bytes. */
struct series_item series_item_rest(struct series_item item, int64_t start_ns);

struct direction_figures {
	int64_t count, bytes, time_ns;
	double gb_per_s;
};

/* Times are clipped to the interval. Counts, bytes and rates take the records that start in it. */
struct figures {
	int64_t traced_ns, busy_ns, idle_ns, unknown_ns; /* the first is the sum of the others */
	int64_t unaccounted_ns;				 /* a part of `idle_ns` */
	int64_t compute_ns, comm_ns, copy_ns, copy_hidden_ns, comm_hidden_ns;
	double overlap_percent;
	int64_t kernels, copies, memsets;
	int64_t late; /* records that came after their start had been released */
	struct direction_figures directions[DIRECTION_COUNT];
};

struct series;

/*
 * The first interval starts at `start_ns`. The total can place a late item exactly among at least
 * the last `memory_items` / 2.
 */
struct series *series_new(int64_t start_ns, size_t memory_items);
void series_free(struct series *series);

/* A late item enters the total whole, and the intervals with what is left of its time. */
void series_add(struct series *series, struct series_item item);

/* How many items wait to be released. */
size_t series_held(const struct series *series);

/* No more items will start before this time, which must not lie past the open interval. */
void series_release(struct series *series, int64_t until_ns);

/* Nothing that has been added lies between the start of the open interval and this time. */
int64_t series_empty_until_ns(struct series *series);

/* The end of the last item, or the start of the open interval if that is later. */
int64_t series_end_ns(const struct series *series);

/* Ends the open interval and starts the next. */
struct figures series_close(struct series *series, int64_t end_ns);

/* Of all items but those that are held. No item may follow. */
struct figures series_total(struct series *series);
