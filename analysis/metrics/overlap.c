/* What ran together on each device. */
#include "analysis/metrics/overlap.h"

#include "analysis/base/heap.h"
#include "analysis/base/labels.h"
#include "analysis/base/units.h"
#include "analysis/metrics/activity.h"
#include "analysis/metrics/standstills.h"
#include "analysis/metrics/work_totals.h"

#define NOTABLE_BIAS_POINTS 1

#define OVERLAP(...) COLUMN(overlap_row, __VA_ARGS__)
const struct table_def overlap_table = {
	.key = "overlap",
	.title = "Overlap",
	.meaning = "What ran together. `compute_only_ns`, `copy_only_ns`, `copy_hidden_ns` (both), "
		   "`comm_only_ns`, `memset_only_ns` and `idle_ns` sum to the span.",
	.owner = OWNER_DEVICE,
	.shape = SHAPE_INLINE,
	.row_bytes = sizeof(struct overlap_row),
	.columns = COLUMNS(
		OVERLAP(kernels, UNIT_COUNT, NULL,
			"Kernels, graph nodes and communication kernels included"),
		OVERLAP(copies, UNIT_COUNT, NULL,
			"Copies and prefetches, each of a batch by itself. A peer copy "
			"counts once, on its source device"),
		OVERLAP(memsets, UNIT_COUNT, NULL, "Memsets"),
		OVERLAP(start_ns, UNIT_NS, NULL, "When the span starts", ROLE_INSTANT),
		OVERLAP(span_ns, UNIT_NS, "span",
			"From the first start to the last end of its kernels, copies and "
			"memsets, less `untraced_ns`"),
		OVERLAP(untraced_ns, UNIT_NS, NULL,
			"The gaps between its work in which tracing was off at some "
			"moment"),
		OVERLAP(busy_ns, UNIT_NS, NULL, "Any of those ran, or a peer copy that it pulled"),
		OVERLAP(busy_outside_ns, UNIT_NS, NULL,
			"The part of `busy_ns` outside the windows, where gaps count as "
			"`untraced_ns`. Take it from `busy_ns` and `span_ns` for a fair "
			"share"),
		OVERLAP(compute_ns, UNIT_NS, NULL, "A kernel ran that is not for communication"),
		OVERLAP(comm_ns, UNIT_NS, NULL, "A communication kernel ran"),
		OVERLAP(copy_ns, UNIT_NS, NULL, "A copy ran"),
		OVERLAP(compute_only_ns, UNIT_NS, "compute only", "Compute ran, and no copy"),
		OVERLAP(copy_only_ns, UNIT_NS, "copy only", "A copy ran, and no compute"),
		OVERLAP(copy_hidden_ns, UNIT_NS, "both", "A copy and compute ran"),
		OVERLAP(comm_hidden_ns, UNIT_NS, NULL, "Communication and compute ran"),
		OVERLAP(comm_only_ns, UNIT_NS, "comm only",
			"Communication ran, and no compute or copy"),
		OVERLAP(memset_only_ns, UNIT_NS, "memset only", "Only memsets ran"),
		OVERLAP(other_ns, UNIT_NS, NULL, "The sum of those two"),
		OVERLAP(idle_ns, UNIT_NS, NULL, "The trace has nothing that ran"),
		OVERLAP(known_idle_ns, UNIT_NS, "idle", "`idle_ns` less `unaccounted_ns`"),
		OVERLAP(unaccounted_ns, UNIT_NS, "unaccounted",
			"The part of `idle_ns` in which the GPU [cannot be shown to have been "
			"idle](report.md#unaccounted-time)"),
		OVERLAP(overlap_percent, UNIT_PERCENT, NULL,
			"`copy_hidden_ns` as a share of `copy_ns`"),
		OVERLAP(bidirectional_ns, UNIT_NS, "h2d with d2h",
			"Copies to the device and from it ran at once"),
		OVERLAP(concurrent_kernels_ns, UNIT_NS, "2+ kernels",
			"Two or more kernels ran at once"),
		OVERLAP(peak_concurrent_kernels, UNIT_COUNT, "peak",
			"The most kernels that ran at once"),
		OVERLAP(kernel_sum_ns, UNIT_NS, NULL,
			"The sum of the kernels' times. Unlike the others it counts "
			"concurrent ones twice")),
};

struct direction_row {
	struct row row;
	const char *direction;
	int64_t count, bytes, time_ns, hidden_ns;
	double hidden_percent;
};

#define DIRECTION(...) COLUMN(direction_row, __VA_ARGS__)
static const struct table_def direction_table = {
	.key = "directions",
	.title = "Copies hidden by compute",
	.meaning = "How much of each direction's copying was hidden.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct direction_row),
	.columns = COLUMNS(DIRECTION(direction, UNIT_TEXT, "direction",
				     "`h2d`, `d2h`, `d2d`, `h2h`, `p2p` or `unknown`"),
			   DIRECTION(count, UNIT_COUNT, "count", "Copies"),
			   DIRECTION(bytes, UNIT_BYTES, "size", "Their bytes"),
			   DIRECTION(time_ns, UNIT_NS, "time", "Any of them ran"),
			   DIRECTION(hidden_ns, UNIT_NS, "hidden", "Compute ran as well"),
			   DIRECTION(hidden_percent, UNIT_PERCENT, "share",
				     "`hidden_ns` as a share of `time_ns`")),
};

struct device_overlap {
	struct activity activity;
	struct work_extent extent;
	struct work_totals all, directions[DIRECTION_COUNT];
	const GArray *pauses;
	int64_t untraced_ns, busy_outside_ns;
	struct interval_union concurrent;
	struct heap kernel_ends;
	int64_t last_kernel_end_ns, peak_kernels, kernel_sum_ns;
};

struct overlap {
	guint count;
	struct device_overlap devices[];
};

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct overlap *overlap =
		g_malloc0(sizeof(*overlap) + catalog->devices->len * sizeof(struct device_overlap));
	overlap->count = catalog->devices->len;
	for (guint i = 0; i < overlap->count; i++)
		overlap->devices[i].pauses = catalog_device(catalog, i)->pauses;
	return overlap;
}

static void destroy(void *state)
{
	struct overlap *overlap = state;
	for (guint i = 0; i < overlap->count; i++)
		g_free(overlap->devices[i].kernel_ends.entries);
	g_free(overlap);
}

static void add_concurrency(struct device_overlap *device, struct span time)
{
	if (span_ns(time) == 0)
		return;
	add_capped(&device->kernel_sum_ns, span_ns(time));
	if (time.start_ns < device->last_kernel_end_ns)
		union_add(&device->concurrent,
			  (struct span){ time.start_ns,
					 MIN(time.end_ns, device->last_kernel_end_ns) });
	device->last_kernel_end_ns = MAX(device->last_kernel_end_ns, time.end_ns);
	struct heap *ends = &device->kernel_ends;
	while (ends->count > 0 && (int64_t)ends->entries[0].key.major <= time.start_ns)
		heap_pop(ends);
	heap_push(ends, (struct heap_entry){ .key.major = time.end_ns });
	device->peak_kernels = MAX(device->peak_kernels, (int64_t)ends->count);
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct device_overlap *device = &((struct overlap *)state)->devices[record->device];
	device->busy_outside_ns +=
		spans_within_added_ns(device->pauses, device->all.busy, sample->time);
	work_totals_add(&device->all, sample);
	activity_add(&device->activity, activity_of(record), sample->time);
	if (!record->untimed) {
		struct span gap = work_extent_add(&device->extent, sample->time);
		device->untraced_ns += gap_is_untraced(device->pauses, gap) ? span_ns(gap) : 0;
	}
	if (record->type == RECORD_KERNEL)
		add_concurrency(device, sample->time);
	else if (record->type == RECORD_COPY)
		work_totals_add(&device->directions[record->data.direction], sample);
}

static void add_directions(struct report *report, const struct device_overlap *device,
			   uint32_t owner)
{
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		const struct work_totals *work = &device->directions[direction];
		struct direction_row row = {
			{ owner },
			direction_labels[direction],
			work->copies,
			traced_bytes(work->copied_bytes, work->copies),
			device->activity.times.running_ns[CLASS_COPY + direction],
			device->activity.times.hidden_ns[CLASS_COPY + direction]
		};
		row.hidden_percent = percent(row.hidden_ns, row.time_ns);
		if (row.count || row.time_ns)
			report_add_row(report, &direction_table, &row);
	}
}

static void finish(void *state, struct report *report)
{
	struct overlap *overlap = state;
	for (guint i = 0; i < overlap->count; i++) {
		struct device_overlap *device = &overlap->devices[i];
		activity_advance(&device->activity, INT64_MAX);
		const struct activity_times *times = &device->activity.times;
		struct span span = device->extent.time;
		struct overlap_row row = {
			.row = { i },
			.kernels = device->all.kernels,
			.copies = device->all.copies,
			.memsets = device->all.memsets,
			.start_ns = device->extent.has_work
					    ? span.start_ns - report->catalog->first_activity_ns
					    : NO_VALUE,
			.span_ns = span_ns(span) - device->untraced_ns,
			.untraced_ns = device->untraced_ns,
			.busy_ns = activity_busy_ns(times),
			.busy_outside_ns = device->busy_outside_ns,
			.compute_ns = times->running_ns[CLASS_COMPUTE],
			.comm_ns = times->running_ns[CLASS_COMM],
			.copy_ns = times->running_ns[RUNNING_ANY_COPY],
			.copy_hidden_ns = times->hidden_ns[RUNNING_ANY_COPY],
			.comm_hidden_ns = times->hidden_ns[CLASS_COMM],
			.compute_only_ns = times->state_ns[ACTIVITY_COMPUTE_ONLY],
			.copy_only_ns = times->state_ns[ACTIVITY_COPY_ONLY],
			.comm_only_ns = times->state_ns[ACTIVITY_COMM_ONLY],
			.memset_only_ns = times->state_ns[ACTIVITY_OTHER],
			.bidirectional_ns = times->bidirectional_ns,
			.concurrent_kernels_ns = device->concurrent.total_ns,
			.peak_concurrent_kernels = device->peak_kernels,
			.kernel_sum_ns = device->kernel_sum_ns,
		};
		row.idle_ns = row.span_ns - row.busy_ns;
		row.unaccounted_ns = standstills_unaccounted_ns(report, i);
		row.other_ns = row.comm_only_ns + row.memset_only_ns;
		row.overlap_percent = percent(row.copy_hidden_ns, row.copy_ns);
		report_add_row(report, &overlap_table, &row);
		add_directions(report, device, i);
	}
}

bool overlap_has_work(const struct report *report)
{
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		const struct overlap_row *row = report_row(report, &overlap_table, i);
		if (row->kernels || row->copies || row->memsets || row->span_ns)
			return true;
	}
	return false;
}

char *overlap_describe_bias(const struct overlap_row *row)
{
	if (row->busy_outside_ns <= 0 || row->untraced_ns <= 0)
		return NULL;
	int64_t inside_ns = row->span_ns - row->busy_outside_ns;
	if (inside_ns <= 0)
		return g_strdup(
			"All of its work ran where the trace is not whole, so its idle time "
			"is unknown, and its shares are of its busy time alone.");
	double busy = percent(row->busy_ns - row->busy_outside_ns, inside_ns);
	if (percent(row->busy_ns, row->span_ns) - busy < NOTABLE_BIAS_POINTS)
		return NULL;
	return g_strdup_printf(
		"Where the trace is whole it was busy for %s of the time. Its shares "
		"are higher, since they take in %s of work from elsewhere, without "
		"the gaps.",
		percent_text(busy).text, duration_text(row->busy_outside_ns).text);
}

static void conclude(struct report *report)
{
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		struct overlap_row *row = (void *)report_row(report, &overlap_table, i);
		/* A summary from an earlier release has no figure for what is unaccounted for. */
		row->known_idle_ns = row->idle_ns - CLAMP(row->unaccounted_ns, 0, row->idle_ns);
		g_autofree char *bias = overlap_describe_bias(row);
		if (bias)
			report_note(report,
				    report_text(report, "%s: %s",
						catalog_device(report->catalog, i)->label, bias));
	}
}

const struct metric overlap_metric = {
	.tables = TABLES(&overlap_table, &direction_table),
	.types = RECORD_BUSY,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
	.conclude = conclude,
};
