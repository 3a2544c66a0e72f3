#include "analysis/viewer/lanes.h"

#include <string.h>

#include "analysis/base/labels.h"
#include "tracepoints/events/names.h"

enum row_type {
	ROW_THREAD,
	ROW_STREAM,
	ROW_MIGRATIONS,
	ROW_FAULTS,
};

struct row_key {
	uint32_t type, process, device, number;
};

struct row {
	struct row_key key;
	GPtrArray *lanes; /* struct lane *, owned; at least one */
};

struct rows {
	const struct catalog *catalog; /* weak */
	GHashTable *by_key;	       /* set of struct row *, owned */
	GStringChunk *texts;
	GString *scratch;
	const char **device_groups;
	uint32_t *device_users; /* how many processes use each device */
};

static guint row_hash(const void *key)
{
	return (guint)name_hash(key, sizeof(struct row_key));
}

static gboolean row_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct row_key)) == 0;
}

static void lane_free(void *lane)
{
	g_array_unref(((struct lane *)lane)->stack);
	g_free(lane);
}

static void row_free(void *row)
{
	g_ptr_array_unref(((struct row *)row)->lanes);
	g_free(row);
}

const char *rows_keep(struct rows *rows, const char *text)
{
	return g_string_chunk_insert_const(rows->texts, text);
}

/* A viewer shows a label on one line. */
static const char *keep_label(struct rows *rows, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autoptr(GString) label = g_string_new(NULL);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool blank = g_unichar_iscntrl(character) || g_unichar_isspace(character);
		g_string_append_unichar(label, blank ? ' ' : character);
	}
	return rows_keep(rows, label->str);
}

struct rows *rows_new(const struct catalog *catalog)
{
	struct rows *rows = g_new0(struct rows, 1);
	rows->catalog = catalog;
	rows->by_key = g_hash_table_new_full(row_hash, row_equal, row_free, NULL);
	rows->texts = g_string_chunk_new(4096);
	rows->scratch = g_string_new(NULL);
	rows->device_groups = g_new(const char *, catalog->devices->len);
	for (guint i = 0; i < catalog->devices->len; i++)
		rows->device_groups[i] = keep_label(rows, catalog_device(catalog, i)->label);
	rows->device_users = g_new0(uint32_t, catalog->devices->len);
	for (guint i = 0; i < catalog->processes->len; i++) {
		const GPtrArray *used = catalog_process(catalog, i)->devices;
		for (guint j = 0; j < used->len; j++)
			rows->device_users[((const struct device *)used->pdata[j])->index]++;
	}
	return rows;
}

void rows_free(struct rows *rows)
{
	g_hash_table_unref(rows->by_key);
	g_string_chunk_free(rows->texts);
	g_string_free(rows->scratch, true);
	g_free(rows->device_groups);
	g_free(rows->device_users);
	g_free(rows);
}

const char *rows_device_group(struct rows *rows, uint32_t device)
{
	return rows->device_groups[device];
}

static struct row_key key_of(const struct record *record)
{
	if (record_is(record, RECORD_WORK))
		return (struct row_key){ ROW_STREAM, record->process, record->device,
					 record->stream };
	if (record->type == RECORD_MIGRATION)
		return (struct row_key){ ROW_MIGRATIONS, record->process, record->device };
	if (record->type == RECORD_FAULT)
		return (struct row_key){ ROW_FAULTS, record->process, record->device };
	return (struct row_key){ ROW_THREAD, record->process, .number = record->thread };
}

static struct lane *add_lane(struct rows *rows, struct row *row)
{
	static const char *const words[] = { "thread", "stream", "migrations", "page faults" };
	const struct process *process = catalog_process(rows->catalog, row->key.process);
	GString *name = g_string_assign(rows->scratch, words[row->key.type]);
	if (row->key.type == ROW_THREAD || row->key.type == ROW_STREAM)
		g_string_append_printf(name, " %u", row->key.number);

	struct lane *lane = g_new(struct lane, 1);
	if (row->key.type == ROW_THREAD) {
		const char *thread =
			g_hash_table_lookup(process->threads, GUINT_TO_POINTER(row->key.number));
		if (thread)
			g_string_append_printf(name, " (%s)", thread);
		lane->group = keep_label(rows, process->label);
	} else {
		if (rows->device_users[row->key.device] > 1)
			g_string_append_printf(name, " of %s", process->label);
		lane->group = rows->device_groups[row->key.device];
	}
	if (row->lanes->len > 0)
		g_string_append_printf(name, ", lane %u", row->lanes->len + 1);
	lane->name = keep_label(rows, name->str);
	lane->stack = g_array_new(false, false, sizeof(struct open_slice));
	g_ptr_array_add(row->lanes, lane);
	return lane;
}

static struct row *row_of(struct rows *rows, const struct record *record)
{
	struct row_key key = key_of(record);
	struct row *row = g_hash_table_lookup(rows->by_key, &key);
	if (!row) {
		row = g_new(struct row, 1);
		*row = (struct row){ key, g_ptr_array_new_with_free_func(lane_free) };
		g_hash_table_add(rows->by_key, row);
		add_lane(rows, row);
	}
	return row;
}

struct lane *rows_first_lane(struct rows *rows, const struct record *record)
{
	return row_of(rows, record)->lanes->pdata[0];
}

struct lane *rows_free_lane(struct rows *rows, const struct record *record, int64_t end_ns)
{
	struct row *row = row_of(rows, record);
	for (guint i = 0; i < row->lanes->len; i++) {
		struct lane *lane = row->lanes->pdata[i];
		guint depth = lane->stack->len;
		if (depth == 0)
			return lane;
		/* A kernel that runs during another is no part of it, so only a thread's nest. */
		if (row->key.type == ROW_THREAD && depth < TRACKS_MAX_DEPTH &&
		    end_ns <= g_array_index(lane->stack, struct open_slice, depth - 1).end_ns)
			return lane;
	}
	return row->lanes->len < TRACKS_MAX_LANES ? add_lane(rows, row) : NULL;
}

enum slice_kind slice_kind_of(const struct record *record)
{
	static const enum slice_kind copies[DIRECTION_COUNT] = {
		[DIRECTION_UNKNOWN] = SLICE_COPY, [DIRECTION_H2D] = SLICE_H2D,
		[DIRECTION_D2H] = SLICE_D2H,	  [DIRECTION_D2D] = SLICE_D2D,
		[DIRECTION_H2H] = SLICE_H2H,	  [DIRECTION_P2P] = SLICE_P2P,
	};
	switch (record->type) {
	case RECORD_KERNEL:
		return record->communication ? SLICE_COMMUNICATION : SLICE_KERNEL;
	case RECORD_COPY:
		return copies[record->data.direction];
	case RECORD_MEMSET:
		return SLICE_MEMSET;
	case RECORD_MIGRATION:
		return SLICE_MIGRATION;
	case RECORD_FAULT:
		return SLICE_FAULT;
	case RECORD_CALL:
		return record->blocking ? SLICE_BLOCKING_CALL : SLICE_CALL;
	case RECORD_OVERHEAD:
		return SLICE_OVERHEAD;
	case RECORD_RANGE:
		if (record->kind == RANGE_WAIT)
			return SLICE_WAIT;
		return record->kind == RANGE_CPU_WORK ? SLICE_CPU_WORK : SLICE_RANGE;
	default:
		return SLICE_NONE;
	}
}

const char *rows_slice_name(struct rows *rows, const struct record *record)
{
	GString *name = rows->scratch;
	switch (record->type) {
	case RECORD_COPY:
		if (record_is_prefetch(record))
			g_string_printf(name, "prefetch %s",
					direction_labels[record->data.direction]);
		else
			g_string_printf(
				name, "copy %s, %s to %s", direction_labels[record->data.direction],
				memory_labels[record->data.src], memory_labels[record->data.dst]);
		break;
	case RECORD_MEMSET:
		return "memset";
	case RECORD_MIGRATION:
		g_string_printf(name, "migration %s, %s", direction_labels[record->data.direction],
				migration_labels[record->kind]);
		break;
	case RECORD_FAULT:
		return record->kind == FAULT_CPU ? "CPU page fault" : "GPU page fault";
	case RECORD_OVERHEAD:
		g_string_printf(name, "overhead: %s", overhead_labels[record->kind]);
		break;
	default:
		return record->name ? names_text(rows->catalog->names, record->name) : NAME_UNNAMED;
	}
	return rows_keep(rows, name->str);
}
