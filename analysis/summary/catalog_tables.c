#include "analysis/summary/catalog_tables.h"

#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"

#define MEMBER(row, key, member, unit)                  \
	{                                               \
		key, unit, offsetof(struct row, member) \
	}

/* clang-format off */
#define LOSS(member) MEMBER(head_row, #member, catalog.losses.member, UNIT_COUNT)
/* The counts add up. */
const struct table_def head_table = {
	.key = "catalog",
	.row_bytes = sizeof(struct head_row),
	.columns = COLUMNS(
		MEMBER(head_row, "range", selection.range, UNIT_TEXT),
		MEMBER(head_row, "from_ns", selection.from_ns, UNIT_NS),
		MEMBER(head_row, "to_ns", selection.to_ns, UNIT_NS),
		MEMBER(head_row, "given_origin_ns", selection.origin_ns, UNIT_ID),
		MEMBER(head_row, "communication", communication, UNIT_TEXT),
		MEMBER(head_row, "questions", questions, UNIT_TEXT),
		MEMBER(head_row, "origin_ns", catalog.first_activity_ns, UNIT_ID),
		MEMBER(head_row, "has_timed_work", catalog.has_timed_work, UNIT_FLAG),
		MEMBER(head_row, "events", catalog.events, UNIT_COUNT),
		LOSS(discarded_events),
		LOSS(discarded_packets),
		LOSS(uncounted_gaps),
		LOSS(dropped_records),
		LOSS(unmatched_edges),
		LOSS(too_deep),
		LOSS(undefined_names),
		LOSS(grouped_names),
		LOSS(too_varied),
		LOSS(off_clock)),
};

#define PROCESS(member, unit) MEMBER(stored_process, #member, process.member, unit)
const struct table_def stored_process_table = {
	.key = "catalog_processes",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct stored_process),
	.columns = COLUMNS(
		PROCESS(id, UNIT_ID),
		PROCESS(pid, UNIT_ID),
		PROCESS(program, UNIT_TEXT),
		PROCESS(host, UNIT_TEXT),
		PROCESS(rank, UNIT_TEXT),
		PROCESS(world_size, UNIT_ID),
		PROCESS(clock, UNIT_ID),
		PROCESS(source, UNIT_TEXT),
		PROCESS(life.start_ns, UNIT_ID),
		PROCESS(life.end_ns, UNIT_ID),
		PROCESS(started, UNIT_FLAG),
		PROCESS(ended, UNIT_FLAG),
		PROCESS(is_cycle, UNIT_FLAG),
		PROCESS(has_calls, UNIT_FLAG),
		PROCESS(has_work, UNIT_FLAG),
		PROCESS(has_steps, UNIT_FLAG)),
	.private_columns = COLUMNS(PRIVATE_COLUMN(stored_process, notice_kinds, UNIT_ID)),
};

#define DEVICE(member, unit) MEMBER(stored_device, #member, device.member, unit)
const struct table_def stored_device_table = {
	.key = "catalog_devices",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct stored_device),
	.columns = COLUMNS(
		DEVICE(name, UNIT_TEXT),
		DEVICE(uuid, UNIT_TEXT),
		DEVICE(link, UNIT_TEXT),
		DEVICE(link_bytes_per_s, UNIT_COUNT),
		DEVICE(memory_bytes_per_s, UNIT_COUNT),
		DEVICE(memory_bytes, UNIT_BYTES),
		DEVICE(multiprocessors, UNIT_COUNT),
		DEVICE(copy_engines, UNIT_COUNT),
		DEVICE(integrated, UNIT_COUNT),
		DEVICE(compute_major, UNIT_COUNT),
		DEVICE(compute_minor, UNIT_COUNT)),
};

const struct table_def use_table = {
	.key = "catalog_uses",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct use_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(use_row, process, UNIT_ID, ROLE_PROCESS),
		PRIVATE_COLUMN(use_row, ordinal, UNIT_ID)),
};

struct notice_row {
	struct row row;
	int64_t kind;
	const char *text;
};

static const struct table_def notice_table = {
	.key = "catalog_notices",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct notice_row),
	.columns = COLUMNS(
		PRIVATE_COLUMN(notice_row, kind, UNIT_ID),
		PRIVATE_COLUMN(notice_row, text, UNIT_TEXT)),
};
/* clang-format on */

void catalog_tables_add(struct report *store)
{
	const struct table_def *const defs[] = { &head_table, &stored_process_table, &notice_table,
						 &stored_device_table, &use_table };
	for (size_t i = 0; i < G_N_ELEMENTS(defs); i++)
		report_add_private_table(store, defs[i]);
}

static int compare_uses(const void *left, const void *right)
{
	const struct use_row *a = left, *b = right;
	return ORDER(a->process, b->process) ?: ORDER(a->ordinal, b->ordinal);
}

static void store_process(struct report *store, const struct process *process)
{
	struct row row = { process->index };
	report_add_row(store, &stored_process_table,
		       &(struct stored_process){ row, *process, process->notice_kinds });
	for (guint i = 0; i < process->notices->len; i++) {
		struct notice notice = g_array_index(process->notices, struct notice, i);
		report_add_row(store, &notice_table,
			       &(struct notice_row){ row, notice.kind, notice.text });
	}
	void *ordinal;
	const struct device *device;
	FOR_EACH_ENTRY(process->ordinals, ordinal, device)
		if (device->used)
			report_add_row(store, &use_table,
				       &(struct use_row){ { device->index },
							  process->index,
							  GPOINTER_TO_UINT(ordinal) });
}

void catalog_tables_fill(struct report *store, const struct catalog *catalog)
{
	g_autofree char *globs = communication_globs_text(&store->options.communication);
	g_autofree char *questions = g_strjoinv("\n", (char **)store->options.questions.all);
	report_add_row(
		store, &head_table,
		&(struct head_row){ { 0 },
				    store->options.selection,
				    *catalog,
				    globs ? report_text(store, "%s", globs) : NULL,
				    *questions ? report_text(store, "%s", questions) : NULL });
	for (guint i = 0; i < catalog->processes->len; i++)
		store_process(store, catalog_process(catalog, i));
	for (guint i = 0; i < catalog->devices->len; i++)
		report_add_row(store, &stored_device_table,
			       &(struct stored_device){ { i }, *catalog_device(catalog, i) });
	report_sort(store, &use_table, compare_uses);
}

/* Copies the columns of a row to the struct that the row holds at `offset`. */
static void copy_columns(void *target, const struct table *table, size_t index, size_t offset)
{
	for (const struct column *column = table->def->columns; column->key; column++)
		memcpy((char *)target + (column->offset - offset),
		       (const char *)table_row(table, index) + column->offset, cell_bytes(column));
}

int64_t catalog_tables_origin_ns(const struct report *store)
{
	const struct table *heads = report_table(store, head_table.key);
	const struct catalog *first = NULL;
	for (guint i = 0; i < heads->rows->len; i++) {
		const struct catalog *part =
			&((const struct head_row *)table_row(heads, i))->catalog;
		if (part->first_activity_ns == 0 && !part->has_timed_work)
			continue;
		if (!first ||
		    (ORDER(first->has_timed_work, part->has_timed_work)
			     ?: ORDER(part->first_activity_ns, first->first_activity_ns)) < 0)
			first = part;
	}
	return first ? first->first_activity_ns : 0;
}

static void restore_heads(const struct report *store, struct catalog *catalog)
{
	const struct table *heads = report_table(store, head_table.key);
	for (const struct column *column = head_table.columns; column->key; column++)
		if (column->unit == UNIT_COUNT)
			G_STRUCT_MEMBER(int64_t, catalog,
					column->offset - offsetof(struct head_row, catalog)) =
				table_sum(heads, column->key);
	for (guint i = 0; i < heads->rows->len; i++)
		catalog->has_timed_work |=
			((const struct head_row *)table_row(heads, i))->catalog.has_timed_work;
	catalog->first_activity_ns = catalog_tables_origin_ns(store);
}

static void restore_processes(const struct report *store, struct catalog *catalog)
{
	const struct table *processes = report_table(store, stored_process_table.key),
			   *notices = report_table(store, notice_table.key);
	for (guint i = 0; i < processes->rows->len; i++) {
		const struct stored_process *row = table_row(processes, i);
		struct process *process = catalog_get_or_add_process(catalog, row->process.id);
		copy_columns(process, processes, i, offsetof(struct stored_process, process));
		process->notice_kinds = (unsigned)row->notice_kinds;
	}
	for (guint i = 0; i < notices->rows->len; i++) {
		const struct notice_row *row = table_row(notices, i);
		struct notice notice = { (uint64_t)row->kind < NOTICE_KIND_COUNT
						 ? (enum notice_kind)row->kind
						 : NOTICE_INCOMPLETE,
					 row->text };
		g_array_append_val(catalog_process(catalog, row->row.owner)->notices, notice);
	}
}

struct new_indexes catalog_tables_restore(const struct report *store, struct catalog *catalog)
{
	restore_heads(store, catalog);
	restore_processes(store, catalog);
	const struct table *devices = report_table(store, stored_device_table.key),
			   *uses = report_table(store, use_table.key);
	for (guint i = 0; i < uses->rows->len; i++) {
		const struct use_row *use = table_row(uses, i);
		struct device *device = catalog_get_or_add_device(
			catalog, catalog_process(catalog, (uint32_t)use->process),
			(uint32_t)use->ordinal);
		copy_columns(device, devices, use->row.owner,
			     offsetof(struct stored_device, device));
		device->used = true;
	}

	/* Completing counts names, of which this catalog has none. */
	struct losses losses = catalog->losses;
	catalog_complete(catalog);
	struct new_indexes indexes = { g_new(uint32_t, catalog->arrivals->len),
				       g_new0(uint32_t, devices->rows->len) };
	catalog->losses = losses;
	for (guint i = 0; i < catalog->arrivals->len; i++)
		indexes.processes[i] = catalog_arrival(catalog, i)->index;
	for (guint i = 0; i < uses->rows->len; i++) {
		const struct use_row *use = table_row(uses, i);
		struct process *process = catalog_process(catalog, indexes.processes[use->process]);
		indexes.devices[use->row.owner] =
			catalog_get_or_add_device(catalog, process, (uint32_t)use->ordinal)->index;
	}
	return indexes;
}
