/* The reader of the SQLite exports of Nsight Systems. It converts one table after another. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/base/error.h"
#include "plugin/babeltrace2/import/nsys_tables.h"
#include "plugin/babeltrace2/import/reader.h"

#define ROWS_PER_READ 256
#define SQLITE_SIGNATURE "SQLite format 3"
#define REPORT_SIGNATURE "NVIDIA Tegra Profiler Report"

struct nsys {
	sqlite3 *database;
	struct nsys_export export;
	const struct nsys_table *table;
	bool in_definitions; /* `table` is one of nsys_definitions */
	struct sql_rows rows;
};

static bool check_signature(const char *path, GError **error)
{
	char head[sizeof(REPORT_SIGNATURE)] = { 0 };
	FILE *file = fopen(path, "rbe");
	if (!file)
		return FAIL(error, "%s", g_strerror(errno));
	size_t length = fread(head, 1, sizeof(head) - 1, file);
	fclose(file);
	if (length && !strcmp(head, SQLITE_SIGNATURE))
		return true;

	g_autofree char *word = g_shell_quote(path);
	if (!strcmp(head, REPORT_SIGNATURE))
		FAIL(error,
		     "its format is private. Read the .sqlite file that this makes: "
		     "nsys export --type sqlite %s",
		     word);
	else
		FAIL(error, "it is not an SQLite file");
	return false;
}

/* Any one known table will do: an export omits empty tables, and users drop others. */
static bool is_export(sqlite3 *database, GError **error)
{
	bool found = sql_has_table(database, "StringIds", error);
	for (const struct nsys_table *table = nsys_activities; table->name && !found && !*error;
	     table++)
		found = sql_has_table(database, table->name, error);
	return found;
}

static void explain_wrong_format(GError **error)
{
	FAIL(error, "it is SQLite, but not an Nsight Systems export: it has no table "
		    "StringIds. Write one with nsys export --type sqlite");
}

/* A damaged file counts as an export, or a rank could be left out of a folder with no error. */
static bool nsys_recognise(const char *path, GError **why)
{
	if (!check_signature(path, NULL))
		return false;
	g_autoptr(GError) failure = NULL;
	g_autoptr(sqlite3) database = sql_open(path, &failure);
	if (!database || is_export(database, &failure) || failure)
		return true;
	explain_wrong_format(why);
	return false;
}

static bool read_epoch(sqlite3 *database, int64_t *epoch_ns, GError **error)
{
	static const struct sql_column columns[] = { { "utcEpochNs", SQL_UNSIGNED }, { NULL } };
	struct sql_rows rows;
	if (sql_rows_open(&rows, database, "TARGET_INFO_SESSION_START_TIME", columns, error) &&
	    sql_rows_next(&rows, epoch_ns, error) && *epoch_ns < 0)
		sql_rows_fail(&rows, columns->name, "is negative", error);
	sql_rows_close(&rows);
	return !*error;
}

static void *nsys_open(const char *path, struct batch *batch, GError **error)
{
	g_autoptr(sqlite3) database = check_signature(path, error) ? sql_open(path, error) : NULL;
	if (!database)
		return NULL;
	if (!is_export(database, error)) {
		if (!*error)
			explain_wrong_format(error);
		return NULL;
	}
	int64_t epoch_ns = 0;
	if (!read_epoch(database, &epoch_ns, error))
		return NULL;

	struct nsys *nsys = g_new0(struct nsys, 1);
	nsys->database = g_steal_pointer(&database);
	nsys->table = nsys_activities;
	nsys_export_init(&nsys->export, batch);
	nsys->export.epoch_ns = epoch_ns;
	nsys_open_chains(&nsys->export, nsys->database);
	return nsys;
}

static void nsys_close(void *reader)
{
	struct nsys *nsys = reader;
	sql_rows_close(&nsys->rows);
	sqlite3_finalize(nsys->export.chains);
	sqlite3_close(nsys->database);
	nsys_export_release(&nsys->export);
	g_free(nsys);
}

/* A row with no times, or with one before 1970, gives an untimed event. */
static bool set_times(struct nsys *nsys, struct nsys_row *row, GError **error)
{
	int64_t start_ns, end_ns;
	bool instant = row->event.type == EVENT_ALLOCATION || row->event.type == EVENT_GRAPH_NODE;
	if (__builtin_add_overflow(row->start_ns, nsys->export.epoch_ns, &start_ns))
		return sql_rows_fail(&nsys->rows, "start", "overflows 64-bit nanoseconds", error);
	if (__builtin_add_overflow(instant ? row->start_ns : row->end_ns, nsys->export.epoch_ns,
				   &end_ns))
		return sql_rows_fail(&nsys->rows, "end", "overflows 64-bit nanoseconds", error);
	if ((row->start_ns || row->end_ns) && start_ns >= 0 && end_ns >= start_ns) {
		row->event.start_ns = start_ns;
		row->event.end_ns = end_ns;
	}
	return true;
}

static bool convert_row(struct nsys *nsys, struct nsys_row *row, GError **error)
{
	struct nsys_export *export = &nsys->export;
	if (!nsys->in_definitions) {
		row->event.process = row->global_id >> NSYS_ID_BITS;
		row->event.thread = row->global_id & NSYS_ID_MASK;
		if (!set_times(nsys, row, error))
			return false;
	}
	if (nsys->table->convert && !nsys->table->convert(export, row))
		return true;
	if (!nsys->in_definitions) {
		struct nsys_process *process = nsys_get_or_add_process(export, row->global_id);
		process->last_ns = MAX(process->last_ns, (int64_t)row->event.end_ns);
	}
	batch_add(export->batch, &row->event);
	return true;
}

/* False after the last table. */
static bool next_table(struct nsys *nsys)
{
	sql_rows_close(&nsys->rows);
	if ((++nsys->table)->name)
		return true;
	if (nsys->in_definitions) {
		nsys_define(&nsys->export);
		return false;
	}
	nsys->table = nsys_definitions;
	nsys->in_definitions = true;
	return true;
}

static bool nsys_read(void *reader, GError **error)
{
	struct nsys *nsys = reader;
	const struct nsys_table *table = nsys->table;
	if (!nsys->rows.table &&
	    !sql_rows_open(&nsys->rows, nsys->database, table->name, table->columns, error))
		return false;
	for (int i = 0; i < ROWS_PER_READ; i++) {
		struct nsys_row row = { .event.type = table->type };
		if (!sql_rows_next(&nsys->rows, &row, error))
			return !*error && next_table(nsys);
		if (!convert_row(nsys, &row, error))
			return false;
	}
	return true;
}

const struct reader_class nsys_reader = {
	.name = "nsys",
	.recognise = nsys_recognise,
	.open = nsys_open,
	.read = nsys_read,
	.close = nsys_close,
};
