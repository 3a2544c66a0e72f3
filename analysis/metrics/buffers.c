/* Bytes by the buffers that the program labelled. */
#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/work_totals.h"

struct buffer_row {
	struct row row;
	const char *name, *memory;
	int64_t copies, memsets, kernels;
	int64_t bytes, h2d_bytes, d2h_bytes, declared_bytes, time_ns;
};

#define BUFFER(...) COLUMN(buffer_row, __VA_ARGS__)

static const struct table_def buffer_table = {
	.key = "buffers",
	.title = "Labelled buffers",
	.meaning = "The work that followed each `cutide_label_next`, the most bytes first.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct buffer_row),
	.ranked = true,
	.columns =
		COLUMNS(BUFFER(name, UNIT_TEXT, "name", "The label"),
			BUFFER(memory, UNIT_TEXT, "declared as",
			       "The declared kind of memory; a label has a row for each"),
			BUFFER(copies, UNIT_COUNT, "copies", "Copies and prefetches"),
			BUFFER(memsets, UNIT_COUNT, NULL, "Memsets"),
			BUFFER(kernels, UNIT_COUNT, "kernels", "Kernels"),
			BUFFER(bytes, UNIT_BYTES, "size", "The bytes of those copies and memsets"),
			BUFFER(h2d_bytes, UNIT_BYTES, "h2d", "The part copied to a device"),
			BUFFER(d2h_bytes, UNIT_BYTES, "d2h", "The part copied to the host"),
			BUFFER(declared_bytes, UNIT_BYTES, "declared",
			       "Bytes that those kernels declared in its kind of memory, if any "
			       "did"),
			BUFFER(time_ns, UNIT_NS, "time", "Any of that work ran")),
};

struct buffer {
	struct work_totals totals;
	int64_t set_bytes, h2d_bytes, d2h_bytes, declared_bytes;
};

/* The state is a table: process and kind of memory, name -> struct buffer *. */
static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (!record->buffer)
		return;
	struct buffer *buffer = pair_cache_get_or_add(
		sample->cache, state, record->process * MEMORY_KIND_COUNT + record->buffer_memory,
		record->buffer, sizeof(*buffer));
	if (record->type != RECORD_TRAFFIC)
		work_totals_add(&buffer->totals, sample);
	if (!sample->counted)
		return;
	if (record->type == RECORD_TRAFFIC && record->kind == record->buffer_memory)
		add_capped(&buffer->declared_bytes, record->data.bytes);
	else if (record->type == RECORD_MEMSET)
		add_capped(&buffer->set_bytes, record->data.bytes);
	else if (record->type == RECORD_COPY && record->data.direction == DIRECTION_H2D)
		add_capped(&buffer->h2d_bytes, record->data.bytes);
	else if (record->type == RECORD_COPY && record->data.direction == DIRECTION_D2H)
		add_capped(&buffer->d2h_bytes, record->data.bytes);
}

static int compare(const void *first, const void *second)
{
	const struct buffer_row *a = first, *b = second;
	return ORDER(b->bytes, a->bytes) ?: ORDER(b->declared_bytes, a->declared_bytes) ?: g_strcmp0(a->name, b->name) ?: g_strcmp0(a->memory, b->memory);
}

static void finish(void *state, struct report *report)
{
	void *key;
	const struct buffer *buffer;
	FOR_EACH_ENTRY(state, key, buffer) {
		struct buffer_row row = {
			.row = { pair_first(key) / MEMORY_KIND_COUNT },
			.name = names_text(report->catalog->names, pair_second(key)),
			.memory = memory_labels[pair_first(key) % MEMORY_KIND_COUNT],
			.copies = buffer->totals.copies,
			.memsets = buffer->totals.memsets,
			.kernels = buffer->totals.kernels,
			.bytes = buffer->totals.copied_bytes,
			.h2d_bytes = buffer->h2d_bytes,
			.d2h_bytes = buffer->d2h_bytes,
			.declared_bytes = buffer->declared_bytes ?: NO_VALUE,
			.time_ns = buffer->totals.busy.total_ns,
		};
		add_capped(&row.bytes, buffer->set_bytes);
		report_add_row(report, &buffer_table, &row);
	}
	report_sort(report, &buffer_table, compare);
}

const struct metric buffers_metric = {
	.tables = TABLES(&buffer_table),
	.types = RECORD_WORK | RECORD_BIT(RECORD_TRAFFIC),
	.free_entry = g_free,
	.add = add,
	.finish = finish,
};
