#include "analysis/live/series.h"

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/table/table.h"

struct rate {
	int64_t bytes;
	struct interval_union time;
};

/* Of items taken in order of their start. */
struct sums {
	struct activity activity;
	struct rate rates[DIRECTION_COUNT];
	struct figures counts;
};

struct series {
	GArray *held;
	guint first_held; /* those before it are released */
	bool sorted;
	int64_t open_ns, released_ns, end_ns;
	struct sums interval;

	/* The total runs behind, so that a late item can still take its place. */
	GArray *recent;
	size_t most_recent;
	int64_t summed_ns;
	int64_t unplaced_ns; /* work that came too late even for that */
	struct sums total;
};

struct series_item series_item_of(const struct record *record)
{
	bool copy = record->type == RECORD_COPY;
	return (struct series_item){ record->time, .bytes = copy ? record->data.bytes : 0,
				     .count = copy ? record->data.count
						   : record_is(record, RECORD_WORK),
				     .what = (uint8_t)activity_of(record) };
}

static bool is_copy(const struct series_item *item)
{
	return item->what >= CLASS_COPY && item->what < RUNNING_ANY_COPY;
}

static void count_item(struct figures *counts, const struct series_item *item)
{
	if (is_copy(item)) {
		counts->copies += item->count;
		counts->directions[item->what - CLASS_COPY].count += item->count;
		add_capped(&counts->directions[item->what - CLASS_COPY].bytes, item->bytes);
	} else if (item->what == CLASS_MEMSET) {
		counts->memsets += item->count;
	} else {
		counts->kernels += item->count;
	}
}

static void sum_item(struct sums *sums, const struct series_item *item)
{
	count_item(&sums->counts, item);
	activity_add(&sums->activity, item->what, item->time);
	if (is_copy(item) && item->bytes > 0 && span_ns(item->time) > 0) {
		add_capped(&sums->rates[item->what - CLASS_COPY].bytes, item->bytes);
		union_add(&sums->rates[item->what - CLASS_COPY].time, item->time);
	}
}

static int64_t traced_ns(const struct activity_times *times)
{
	return activity_busy_ns(times) + times->state_ns[ACTIVITY_IDLE] +
	       times->state_ns[ACTIVITY_UNACCOUNTED] + times->state_ns[ACTIVITY_UNTRACED];
}

static struct figures cut_figures(struct sums *sums, int64_t end_ns)
{
	activity_advance(&sums->activity, end_ns);
	struct activity_times times = sums->activity.times;
	sums->activity.times = (struct activity_times){ 0 };
	struct figures figures = sums->counts;
	sums->counts = (struct figures){ 0 };
	figures.traced_ns = traced_ns(&times);
	figures.busy_ns = activity_busy_ns(&times);
	figures.unaccounted_ns = times.state_ns[ACTIVITY_UNACCOUNTED];
	figures.idle_ns = times.state_ns[ACTIVITY_IDLE] + figures.unaccounted_ns;
	figures.unknown_ns = times.state_ns[ACTIVITY_UNTRACED];
	figures.compute_ns = times.running_ns[CLASS_COMPUTE];
	figures.comm_ns = times.running_ns[CLASS_COMM];
	figures.copy_ns = times.running_ns[RUNNING_ANY_COPY];
	figures.copy_hidden_ns = times.hidden_ns[RUNNING_ANY_COPY];
	figures.comm_hidden_ns = times.hidden_ns[CLASS_COMM];
	figures.overlap_percent = percent(figures.copy_hidden_ns, figures.copy_ns);
	for (int i = 0; i < DIRECTION_COUNT; i++) {
		figures.directions[i].time_ns = times.running_ns[CLASS_COPY + i];
		figures.directions[i].gb_per_s =
			gb_per_s(sums->rates[i].bytes, sums->rates[i].time.total_ns);
		sums->rates[i] = (struct rate){ 0 };
	}
	return figures;
}

struct series *series_new(int64_t start_ns, size_t memory_items)
{
	struct series *series = g_new0(struct series, 1);
	series->held = g_array_new(false, false, sizeof(struct series_item));
	series->recent = g_array_new(false, false, sizeof(struct series_item));
	series->most_recent = MAX(memory_items, 2);
	series->open_ns = series->released_ns = start_ns;
	return series;
}

void series_free(struct series *series)
{
	g_array_unref(series->held);
	g_array_unref(series->recent);
	g_free(series);
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct series_item *)a)->time.start_ns,
		     ((const struct series_item *)b)->time.start_ns);
}

static void sum_oldest(struct series *series, guint count)
{
	g_array_sort(series->recent, compare_starts);
	for (guint i = 0; i < count; i++) {
		const struct series_item *item =
			&g_array_index(series->recent, struct series_item, i);
		sum_item(&series->total, item);
		series->summed_ns = item->time.start_ns;
	}
	if (count > 0)
		g_array_remove_range(series->recent, 0, count);
}

struct series_item series_item_rest(struct series_item item, int64_t start_ns)
{
	return (struct series_item){ { start_ns, MAX(item.time.end_ns, start_ns) },
				     .what = item.what };
}

static void add_to_total(struct series *series, struct series_item item)
{
	if (item.time.start_ns < series->summed_ns) {
		struct series_item rest = series_item_rest(item, series->summed_ns);
		count_item(&series->total.counts, &item);
		if (item.what != RUNNING_TRACER)
			add_capped(&series->unplaced_ns, span_ns(item.time) - span_ns(rest.time));
		item = rest;
	}
	g_array_append_val(series->recent, item);
	if (series->recent->len >= series->most_recent)
		sum_oldest(series, series->recent->len / 2);
}

void series_add(struct series *series, struct series_item item)
{
	series->end_ns = MAX(series->end_ns, item.time.end_ns);
	if (item.time.start_ns >= series->released_ns) {
		g_array_append_val(series->held, item);
		series->sorted = false;
		return;
	}
	series->interval.counts.late += item.count;
	series->total.counts.late += item.count;
	add_to_total(series, item);
	struct series_item rest = series_item_rest(item, series->released_ns);
	sum_item(&series->interval, &rest);
}

size_t series_held(const struct series *series)
{
	return series->held->len - series->first_held;
}

/* NULL if none is held. */
static const struct series_item *first_held(struct series *series)
{
	if (series->first_held > 0 && (!series->sorted || series_held(series) == 0)) {
		g_array_remove_range(series->held, 0, series->first_held);
		series->first_held = 0;
	}
	if (!series->sorted)
		g_array_sort(series->held, compare_starts);
	series->sorted = true;
	return series_held(series)
		       ? &g_array_index(series->held, struct series_item, series->first_held)
		       : NULL;
}

void series_release(struct series *series, int64_t until_ns)
{
	if (until_ns <= series->released_ns)
		return;
	series->released_ns = until_ns;
	for (const struct series_item *item;
	     (item = first_held(series)) && item->time.start_ns < until_ns; series->first_held++) {
		sum_item(&series->interval, item);
		add_to_total(series, *item);
	}
}

int64_t series_empty_until_ns(struct series *series)
{
	const struct figures *counts = &series->interval.counts;
	const struct activity *activity = &series->interval.activity;
	if (activity->running || traced_ns(&activity->times) || counts->kernels || counts->copies ||
	    counts->memsets)
		return series->open_ns;
	const struct series_item *item = first_held(series);
	return item ? item->time.start_ns : INT64_MAX;
}

int64_t series_end_ns(const struct series *series)
{
	return MAX(series->end_ns, series->open_ns);
}

struct figures series_close(struct series *series, int64_t end_ns)
{
	series_release(series, end_ns);
	series->open_ns = end_ns;
	return cut_figures(&series->interval, end_ns);
}

struct figures series_total(struct series *series)
{
	sum_oldest(series, series->recent->len);
	struct figures total = cut_figures(&series->total, INT64_MAX);
	int64_t unknown_ns = MIN(total.idle_ns - total.unaccounted_ns, series->unplaced_ns);
	total.idle_ns -= unknown_ns;
	total.unknown_ns += unknown_ns;
	return total;
}
