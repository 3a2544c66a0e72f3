/* Each stream's share of its device. */
#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/work_totals.h"

struct stream_row {
	struct row row;
	int64_t process_index, stream;
	const char *process, *kind;
	int64_t priority, kernels, copies, memsets, bytes, busy_ns;
	double busy_percent;
};

#define STREAM(...) COLUMN(stream_row, __VA_ARGS__)
static const struct table_def stream_table = {
	.key = "streams",
	.title = "Streams",
	.meaning = "Each stream that did work, the busiest first.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct stream_row),
	.ranked = true,
	.columns =
		(const struct column[]){
			STREAM(stream, UNIT_ID, "stream", "Its id in its process"),
			STREAM(process, UNIT_TEXT, "process",
			       "The label of that process, if the trace has several"),
			STREAM(kind, UNIT_TEXT, "kind",
			       "`legacy` (the default stream), `blocking` or `non_blocking`"),
			STREAM(priority, UNIT_ID, NULL, "Its priority; lower runs first"),
			STREAM(kernels, UNIT_COUNT, "kernels", "Its kernels"),
			STREAM(copies, UNIT_COUNT, "copies", "Its copies"),
			STREAM(memsets, UNIT_COUNT, "memsets", "Its memsets"),
			STREAM(bytes, UNIT_BYTES, "copied", "The bytes of its copies"),
			STREAM(busy_ns, UNIT_NS, "busy", "Any of its work ran"),
			STREAM(busy_percent, UNIT_PERCENT, "share",
			       "That as a share of the device's busy time. Streams overlap, so "
			       "shares may sum to more than 100%"),
			{ NULL } },
	.private_columns =
		COLUMNS(PRIVATE_COLUMN(stream_row, process_index, UNIT_ID, ROLE_PROCESS)),
};

/* The state is an array by device of tables: process, stream -> struct work_totals *. */
static void *create(const struct report *report)
{
	GPtrArray *devices = g_ptr_array_new_with_free_func(pair_table_free);
	while (devices->len < report->catalog->devices->len)
		g_ptr_array_add(devices, pair_table_new(g_free));
	return devices;
}

static void destroy(void *state)
{
	g_ptr_array_unref(state);
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	GPtrArray *devices = state;
	if (record_is_pulled(record))
		return;
	struct work_totals *totals =
		pair_cache_get_or_add(sample->cache, devices->pdata[record->device],
				      record->process, record->stream, sizeof(*totals));
	work_totals_add(totals, sample);
	if (record->type == RECORD_PULL && sample->counted) {
		totals->copies += record->data.count;
		add_capped(&totals->copied_bytes, record->data.bytes);
	}
}

static int compare(const void *left, const void *right)
{
	const struct stream_row *a = left, *b = right;
	int order = ORDER(b->busy_ns, a->busy_ns);
	order = order ? order : ORDER(a->process_index, b->process_index);
	return order ? order : ORDER(a->stream, b->stream);
}

static void finish(void *state, struct report *report)
{
	GPtrArray *devices = state;
	for (guint i = 0; i < devices->len; i++) {
		const struct overlap_row *device = report_row(report, &overlap_table, i);
		void *key;
		const struct work_totals *totals;
		FOR_EACH_ENTRY(devices->pdata[i], key, totals) {
			const struct process *process =
				catalog_process(report->catalog, pair_first(key));
			const struct stream *stream = g_hash_table_lookup(
				process->streams, GUINT_TO_POINTER(pair_second(key)));
			bool known = stream && stream->kind != STREAM_UNKNOWN;
			struct stream_row row = {
				.row = { i },
				.process_index = process->index,
				.stream = pair_second(key),
				.kind = known ? stream_kind_labels[stream->kind] : NULL,
				.priority = known ? stream->priority : NOT_TRACED,
				.kernels = totals->kernels,
				.copies = totals->copies,
				.memsets = totals->memsets,
				.bytes = traced_bytes(totals->copied_bytes, totals->copies),
				.busy_ns = totals->busy.total_ns,
				.busy_percent = percent(totals->busy.total_ns, device->busy_ns),
			};
			report_add_row(report, &stream_table, &row);
		}
	}
	report_sort(report, &stream_table, compare);
}

static void conclude(struct report *report)
{
	GArray *rows = report_table(report, stream_table.key)->rows;
	for (guint i = 0; report->catalog->processes->len > 1 && i < rows->len; i++) {
		struct stream_row *row = &g_array_index(rows, struct stream_row, i);
		row->process =
			catalog_process(report->catalog, (uint32_t)row->process_index)->label;
	}
}

const struct metric streams_metric = {
	.tables = TABLES(&stream_table),
	.types = RECORD_BUSY,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
	.conclude = conclude,
};
