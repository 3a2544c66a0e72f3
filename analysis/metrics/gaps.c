/* The gaps in a device's work, and what the host was doing in them. */
#include "analysis/metrics/gaps.h"

#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/metrics/activity.h"

#define LONGEST_GAPS 5

struct idle_row {
	struct row row;
	const char *host;
	int64_t time_ns;
	double idle_percent;
};

#define IDLE(...) COLUMN(idle_row, __VA_ARGS__)
static const struct table_def idle_table = {
	.key = "idle_causes",
	.title = "The host in the GPU's gaps",
	.meaning = "A device's `idle_ns` by what the processes that use it were doing. Each "
		   "instant counts for the first that applies.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct idle_row),
	.columns =
		COLUMNS(IDLE(host, UNIT_TEXT, "host was",
			     "`starting CUDA`, `allocating`, `in a copy call`, `launching`, "
			     "`waiting`, `in another call`, `outside CUDA` or `not traced`"),
			IDLE(time_ns, UNIT_NS, "time", "Their time"),
			IDLE(idle_percent, UNIT_PERCENT, "share", "That as a share of `idle_ns`")),
};

#define GAP(...) COLUMN(gap_row, __VA_ARGS__)
static const struct table_def gap_table = {
	.key = "longest_gaps",
	.title = "Longest gaps",
	.meaning = "A device's " G_STRINGIFY(LONGEST_GAPS) " longest gaps.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct gap_row),
	.ranked = true,
	.columns = COLUMNS(
		GAP(start_ns, UNIT_NS, "at", "When it starts", ROLE_INSTANT),
		GAP(duration_ns, UNIT_NS, "length", "Its length"),
		GAP(host, UNIT_TEXT, "host was",
		    "What the host did most in it, as in `idle_causes`"),
		GAP(host_percent, UNIT_PERCENT, "share", "The share of the gap that this took"),
		GAP(range, UNIT_TEXT, "in range",
		    "The shortest range that covers at least half of the gap")),
};

enum layer {
	LAYER_STARTUP,
	LAYER_ALLOCATION,
	LAYER_COPY,
	LAYER_LAUNCH,
	LAYER_WAIT,
	LAYER_CALL,
	LAYER_COUNT,
	OUTSIDE = LAYER_COUNT, /* what no layer covers */
	CAUSE_COUNT
};

static const char *const cause_labels[CAUSE_COUNT] = { "starting CUDA",	 "allocating",
						       "in a copy call", "launching",
						       "waiting",	 "in another call",
						       "outside CUDA" };

struct named_span {
	struct span time;
	const char *name;
};

struct device_gaps {
	bool host_traced;
	struct work_extent work;
	struct interval_union layers[LAYER_COUNT];
	/* Each layer's time before the end of the work so far, taken when the sweep passes that
	 * point. */
	bool marked;
	int64_t mark_ns[LAYER_COUNT];
	GArray *ranges; /* struct named_span: those that may yet cover half of a gap */
	guint prune_at;
	int64_t idle_ns, cause_ns[CAUSE_COUNT];
	int64_t most_in_gap_ns[CAUSE_COUNT];
	struct gap_row longest[LONGEST_GAPS];
};

struct gaps {
	const struct catalog *catalog;
	struct device_gaps *devices;
	const struct gap_listener *listener; /* may be NULL */
};

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct gaps *gaps = g_new(struct gaps, 1);
	*gaps = (struct gaps){ catalog, g_new0(struct device_gaps, catalog->devices->len) };
	for (guint i = 0; i < catalog->devices->len; i++)
		gaps->devices[i].ranges = g_array_new(false, false, sizeof(struct named_span));
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		for (guint d = 0; d < process->devices->len; d++)
			gaps->devices[((struct device *)process->devices->pdata[d])->index]
				.host_traced |= process->has_calls;
	}
	return gaps;
}

static void destroy(void *state)
{
	struct gaps *gaps = state;
	for (guint i = 0; i < gaps->catalog->devices->len; i++)
		g_array_unref(gaps->devices[i].ranges);
	g_free(gaps->devices);
	g_free(gaps);
}

void gaps_listen(void *state, const struct gap_listener *listener)
{
	((struct gaps *)state)->listener = listener;
}

static void mark(struct device_gaps *device)
{
	for (int layer = 0; layer < LAYER_COUNT && !device->marked; layer++)
		device->mark_ns[layer] =
			union_before_ns(device->layers[layer], device->work.time.end_ns);
	device->marked = true;
}

static bool covers_half(struct span range, struct span gap)
{
	int64_t shared_ns = span_overlap_ns(range, gap);
	return shared_ns > 0 && shared_ns >= span_ns(gap) - shared_ns;
}

/* A range that has ended and covers less than half of the gap so far never will. */
static void add_range(struct device_gaps *device, struct named_span range)
{
	g_array_append_val(device->ranges, range);
	if (device->ranges->len < device->prune_at)
		return;
	struct span gap = { device->work.time.end_ns, range.time.start_ns };
	for (guint i = device->ranges->len; i-- > 0;) {
		struct span time = g_array_index(device->ranges, struct named_span, i).time;
		if (time.end_ns <= gap.end_ns && !covers_half(time, gap))
			g_array_remove_index_fast(device->ranges, i);
	}
	device->prune_at = 2 * device->ranges->len + 16;
}

static const char *range_around(const struct device_gaps *device, struct span gap)
{
	struct named_span best = { { 0, INT64_MAX }, NULL };
	for (guint i = 0; i < device->ranges->len; i++) {
		struct named_span range = g_array_index(device->ranges, struct named_span, i);
		int order = ORDER(span_ns(range.time), span_ns(best.time));
		if (covers_half(range.time, gap) &&
		    (order ? order : g_strcmp0(range.name, best.name)) < 0)
			best = range;
	}
	return best.name;
}

static const char *cause_label(const struct device_gaps *device, int cause)
{
	return cause == OUTSIDE && !device->host_traced ? "not traced" : cause_labels[cause];
}

static void close_gap(struct gaps *gaps, uint32_t index, struct span gap)
{
	struct device_gaps *device = &gaps->devices[index];
	mark(device);
	int64_t covered_ns = 0, most_ns = 0;
	int most = OUTSIDE;
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		int64_t through_ns = cause == OUTSIDE
					     ? span_ns(gap)
					     : union_before_ns(device->layers[cause], gap.end_ns) -
						       device->mark_ns[cause];
		device->cause_ns[cause] += through_ns - covered_ns;
		if (gaps->listener && through_ns - covered_ns > device->most_in_gap_ns[cause]) {
			device->most_in_gap_ns[cause] = through_ns - covered_ns;
			gaps->listener->hear_most(gaps->listener->data, index,
						  cause_label(device, cause), gap);
		}
		if (through_ns - covered_ns > most_ns) {
			most_ns = through_ns - covered_ns;
			most = cause;
		}
		covered_ns = through_ns;
	}
	device->idle_ns += span_ns(gap);

	int at = LONGEST_GAPS;
	while (at > 0 && device->longest[at - 1].duration_ns < span_ns(gap))
		at--;
	bool heard = gaps->listener && span_ns(gap) >= gaps->listener->least_ns;
	if (at == LONGEST_GAPS && !heard)
		return;
	struct gap_row row = { { index },
			       gap.start_ns,
			       span_ns(gap),
			       cause_label(device, most),
			       percent(most_ns, span_ns(gap)),
			       range_around(device, gap) };
	if (heard)
		gaps->listener->hear(gaps->listener->data, &row);
	if (at == LONGEST_GAPS)
		return;
	memmove(&device->longest[at + 1], &device->longest[at],
		(LONGEST_GAPS - 1 - at) * sizeof(struct gap_row));
	device->longest[at] = row;
}

static void add_work(struct gaps *gaps, uint32_t index, struct span time)
{
	struct device_gaps *device = &gaps->devices[index];
	const GArray *pauses = catalog_device(gaps->catalog, index)->pauses;
	struct work_extent extended = device->work;
	struct span gap = work_extent_add(&extended, time);
	if (span_ns(gap) > 0 && !gap_is_untraced(pauses, gap))
		close_gap(gaps, index, gap);
	device->marked &= extended.time.end_ns == device->work.time.end_ns;
	device->work = extended;
}

static enum layer layer_of(const struct record *record)
{
	static const enum layer by_call[CALL_KIND_COUNT] = {
		[CALL_OTHER] = LAYER_CALL,	[CALL_LAUNCH] = LAYER_LAUNCH,
		[CALL_COPY] = LAYER_COPY,	[CALL_MEMSET] = LAYER_LAUNCH,
		[CALL_PREFETCH] = LAYER_COPY,	[CALL_ALLOCATE] = LAYER_ALLOCATION,
		[CALL_FREE] = LAYER_ALLOCATION, [CALL_WAIT] = LAYER_WAIT,
		[CALL_STARTUP] = LAYER_STARTUP,
	};
	if (record->type == RECORD_CALL)
		return by_call[record->kind];
	return record_is_startup(record) ? LAYER_STARTUP : OUTSIDE;
}

static void add(void *state, const struct sample *sample)
{
	struct gaps *gaps = state;
	const struct record *record = sample->record;
	if (record->untimed)
		return;
	if (record_is(record, RECORD_BUSY)) {
		add_work(gaps, record->device, sample->time);
		return;
	}
	const GPtrArray *used = catalog_process(gaps->catalog, record->process)->devices;
	for (guint i = 0; i < used->len; i++) {
		struct device_gaps *device =
			&gaps->devices[((struct device *)used->pdata[i])->index];
		if (sample->time.start_ns > device->work.time.end_ns)
			mark(device);
		if (record->type == RECORD_RANGE)
			add_range(device, (struct named_span){
						  sample->time,
						  names_text(gaps->catalog->names, record->name) });
		else
			layers_add(device->layers, LAYER_COUNT, layer_of(record), sample->time);
	}
}

static int compare(const void *left, const void *right)
{
	const struct idle_row *a = left, *b = right;
	return a->time_ns != b->time_ns ? ORDER(b->time_ns, a->time_ns) : strcmp(a->host, b->host);
}

static void finish(void *state, struct report *report)
{
	const struct gaps *gaps = state;
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		const struct device_gaps *device = &gaps->devices[i];
		for (int cause = 0; cause < CAUSE_COUNT; cause++) {
			struct idle_row row = { { i },
						cause_label(device, cause),
						device->cause_ns[cause],
						percent(device->cause_ns[cause], device->idle_ns) };
			if (row.time_ns > 0)
				report_add_row(report, &idle_table, &row);
		}
		for (int n = 0; n < LONGEST_GAPS && device->longest[n].duration_ns > 0; n++) {
			struct gap_row row = device->longest[n];
			row.start_ns -= report->catalog->first_activity_ns;
			report_add_row(report, &gap_table, &row);
		}
	}
	report_sort(report, &idle_table, compare);
}

const struct metric gaps_metric = {
	.tables = TABLES(&idle_table, &gap_table),
	.types = RECORD_BUSY | RECORD_BIT(RECORD_CALL) | RECORD_BIT(RECORD_OVERHEAD) |
		 RECORD_BIT(RECORD_RANGE),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
