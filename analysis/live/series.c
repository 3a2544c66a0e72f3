#include "analysis/live/series.h"

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/table/table.h"

#define BIT(kind) (1U << (kind))
#define WORK (BIT(PIECE_COMPUTE) | BIT(PIECE_COMM) | BIT(PIECE_COPY) | BIT(PIECE_MEMSET))

enum layer {
	COMPUTE,
	COMM,
	COPY,
	COMPUTE_OR_COMM,
	COMPUTE_OR_COPY,
	BUSY,
	BUSY_OR_DOUBT,
	TRACED,
	LAYER_COUNT
};

static const unsigned layer_kinds[LAYER_COUNT] = {
	[COMPUTE] = BIT(PIECE_COMPUTE),
	[COMM] = BIT(PIECE_COMM),
	[COPY] = BIT(PIECE_COPY),
	[COMPUTE_OR_COMM] = BIT(PIECE_COMPUTE) | BIT(PIECE_COMM),
	[COMPUTE_OR_COPY] = BIT(PIECE_COMPUTE) | BIT(PIECE_COPY),
	[BUSY] = WORK,
	[BUSY_OR_DOUBT] = WORK | BIT(PIECE_INCOMPLETE),
	[TRACED] = WORK | BIT(PIECE_INCOMPLETE) | BIT(PIECE_TRACED),
};

struct rate {
	int64_t bytes;
	struct interval_union time;
};

/* Of pieces taken in order of their start. */
struct sums {
	struct interval_union layers[LAYER_COUNT], directions[DIRECTION_COUNT];
	struct rate rates[DIRECTION_COUNT];
	struct figures counts;
};

struct series {
	GArray *held;
	guint first_held; /* those before it are released */
	bool sorted;
	int64_t open_ns, released_ns, end_ns;
	struct sums interval;

	/* The total runs behind, so that a late piece can still take its place. */
	GArray *recent;
	size_t most_recent;
	int64_t summed_ns;
	int64_t unplaced_ns; /* work that came too late even for that */
	struct sums total;
};

struct series_item series_item_of(const struct record *record)
{
	struct series_item item = { record->time, .count = 1, .kind = PIECE_MEMSET };
	if (record->type == RECORD_KERNEL) {
		item.kind = record->communication ? PIECE_COMM : PIECE_COMPUTE;
	} else if (record->type == RECORD_COPY) {
		item.kind = PIECE_COPY;
		item.bytes = record->data.bytes;
		item.count = record->data.count;
		item.direction = record->data.direction;
	}
	return item;
}

static void count_item(struct figures *counts, const struct series_item *item)
{
	if (item->kind == PIECE_COPY) {
		counts->copies += item->count;
		counts->directions[item->direction].count += item->count;
		add_capped(&counts->directions[item->direction].bytes, item->bytes);
	} else if (item->kind == PIECE_MEMSET) {
		counts->memsets += item->count;
	} else {
		counts->kernels += item->count;
	}
}

static void sum_item(struct sums *sums, const struct series_item *item)
{
	count_item(&sums->counts, item);
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		if (layer_kinds[layer] & BIT(item->kind))
			union_add(&sums->layers[layer], item->time);
	if (item->kind != PIECE_COPY)
		return;
	union_add(&sums->directions[item->direction], item->time);
	if (item->bytes > 0 && span_ns(item->time) > 0) {
		add_capped(&sums->rates[item->direction].bytes, item->bytes);
		union_add(&sums->rates[item->direction].time, item->time);
	}
}

/* Leaves in the union what lies after the time. */
static int64_t cut_before_ns(struct interval_union *covered, int64_t time_ns)
{
	int64_t before_ns = union_before_ns(*covered, time_ns);
	covered->total_ns -= before_ns;
	return before_ns;
}

static struct figures cut_figures(struct sums *sums, int64_t end_ns)
{
	int64_t ns[LAYER_COUNT];
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		ns[layer] = cut_before_ns(&sums->layers[layer], end_ns);
	struct figures figures = sums->counts;
	sums->counts = (struct figures){ 0 };
	figures.traced_ns = ns[TRACED];
	figures.busy_ns = ns[BUSY];
	figures.idle_ns = ns[TRACED] - ns[BUSY_OR_DOUBT];
	figures.unknown_ns = ns[BUSY_OR_DOUBT] - ns[BUSY];
	figures.compute_ns = ns[COMPUTE];
	figures.comm_ns = ns[COMM];
	figures.copy_ns = ns[COPY];
	figures.copy_hidden_ns = ns[COPY] - (ns[COMPUTE_OR_COPY] - ns[COMPUTE]);
	figures.comm_hidden_ns = ns[COMM] - (ns[COMPUTE_OR_COMM] - ns[COMPUTE]);
	figures.overlap_percent = percent(figures.copy_hidden_ns, figures.copy_ns);
	for (int i = 0; i < DIRECTION_COUNT; i++) {
		figures.directions[i].time_ns = cut_before_ns(&sums->directions[i], end_ns);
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
				     .kind = item.kind,
				     .direction = item.direction };
}

static void add_to_total(struct series *series, struct series_item item)
{
	if (item.time.start_ns < series->summed_ns) {
		struct series_item rest = series_item_rest(item, series->summed_ns);
		count_item(&series->total.counts, &item);
		if (item.kind != PIECE_TRACED)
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
	if (series->interval.layers[TRACED].total_ns || counts->kernels || counts->copies ||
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
	int64_t unknown_ns = MIN(total.idle_ns, series->unplaced_ns);
	total.idle_ns -= unknown_ns;
	total.unknown_ns += unknown_ns;
	return total;
}
