#include "analysis/export/catalog_tables.h"

#include "analysis/base/short_name.h"
#include "analysis/metrics/quality.h"
#include "analysis/metrics/sites.h"

static const char *sql_type(enum unit unit)
{
	return unit == UNIT_TEXT ? "TEXT" : unit >= UNIT_GB_PER_S ? "REAL" : "INTEGER";
}

static void bind_cell(sqlite3_stmt *insert, int place, const void *row, const struct column *column)
{
	if (!row || !cell_known(row, column))
		return;
	if (column->unit == UNIT_TEXT)
		sqlite3_bind_text(insert, place, CELL(const char *, row, column), -1,
				  SQLITE_STATIC);
	else if (column->unit == UNIT_FLAG)
		sqlite3_bind_int(insert, place, CELL(bool, row, column));
	else if (column->unit >= UNIT_GB_PER_S)
		sqlite3_bind_double(insert, place, CELL(double, row, column));
	else
		sqlite3_bind_int64(insert, place, CELL(int64_t, row, column));
}

struct source_column {
	const struct table_def *def;
	const struct column *column;
};

/* The fields that an owner has in the JSON report; for the report itself, those of `quality`. */
static GArray *columns_of(const struct report *report, enum owner owner)
{
	GArray *columns = g_array_new(false, false, sizeof(struct source_column));
	for (guint i = 0; i < report->tables->len; i++) {
		const struct table_def *def = ((const struct table *)report->tables->pdata[i])->def;
		if (owner == OWNER_REPORT ? def != &quality_table
					  : def->owner != owner || def->shape != SHAPE_INLINE)
			continue;
		for (const struct column *column = def->columns; column->key; column++)
			if (column->unit != UNIT_TEXTS)
				g_array_append_vals(columns, &(struct source_column){ def, column },
						    1);
	}
	return columns;
}

static void add_owners(struct database *database, const struct report *report, const char *name,
		       enum owner owner)
{
	g_autoptr(GArray) columns = columns_of(report, owner);
	g_autoptr(GString) sql = g_string_new("id INTEGER PRIMARY KEY");
	for (guint i = 0; i < columns->len; i++) {
		const struct column *column =
			g_array_index(columns, struct source_column, i).column;
		/* A device's `id` in the report is its process's number for it, and not unique. */
		g_string_append_printf(sql, ", %s %s",
				       g_str_equal(column->key, "id") ? "ordinal" : column->key,
				       sql_type(column->unit));
	}
	sqlite3_stmt *insert = database_add_table(database, name, sql->str);
	for (guint index = 0; insert && index < report_owner_count(report, owner); index++) {
		sqlite3_bind_int64(insert, 1, index);
		for (guint i = 0; i < columns->len; i++) {
			struct source_column from = g_array_index(columns, struct source_column, i);
			bind_cell(insert, (int)i + 2, report_row(report, from.def, index),
				  from.column);
		}
		database_insert(database, insert);
	}
}

static void add_notes(struct database *database, const struct report *report)
{
	sqlite3_stmt *insert = database_add_table(database, "notes", "text TEXT");
	for (guint i = 0; i < report->notes->len; i++)
		database_insert_values(database, insert, "t", report->notes->pdata[i]);
}

static void add_pauses(struct database *database, const struct catalog *catalog)
{
	sqlite3_stmt *insert = database_add_table(
		database, "pauses", "device INTEGER, start_ns INTEGER, end_ns INTEGER");
	for (guint device = 0; device < catalog->devices->len; device++) {
		const GArray *pauses = catalog_device(catalog, device)->pauses;
		for (guint i = 0; pauses && i < pauses->len; i++) {
			struct span time = g_array_index(pauses, struct span, i);
			database_insert_values(database, insert, "iii", (int64_t)device,
					       time.start_ns - catalog->first_activity_ns,
					       time.end_ns - catalog->first_activity_ns);
		}
	}
}

static void add_kernel_names(struct database *database, const struct report *report)
{
	sqlite3_stmt *insert =
		database_add_table(database, "temp.shortened", "name TEXT, short_name TEXT");
	const struct table *table = report_table(report, "kernel_names");
	const struct column *column = table_column(table->def, "name");
	for (guint i = 0; i < table->rows->len; i++) {
		const char *name = CELL(const char *, table_row(table, i), column);
		g_autofree char *shortened = short_name(name);
		database_insert_values(database, insert, "tt", name, shortened);
	}
	database_execute(database,
			 "CREATE TABLE kernel_names (name TEXT PRIMARY KEY, short_name TEXT);"
			 "INSERT INTO kernel_names SELECT DISTINCT * FROM shortened");
}

static void add_scopes(struct database *database, const struct catalog *catalog)
{
	sqlite3_stmt *insert = database_add_table(
		database, "scopes", "id INTEGER PRIMARY KEY, range TEXT, operator TEXT, path TEXT");
	g_autoptr(GString) path = g_string_new(NULL);
	for (uint32_t index = 1; index < scopes_count(catalog->scopes); index++) {
		const char *range = NULL, *operation = NULL;
		g_string_truncate(path, 0);
		for (uint32_t at = index; at; at = scopes_get(catalog->scopes, at).parent) {
			struct scope scope = scopes_get(catalog->scopes, at);
			const char *name = names_text(catalog->names, scope.name) ?: NAME_UNNAMED;
			const char **innermost = scope.kind == RANGE_OPERATOR ? &operation : &range;
			*innermost = *innermost ?: name;
			g_string_prepend(g_string_prepend(path, at == index ? "" : " > "), name);
		}
		database_insert_values(database, insert, "ittt", (int64_t)index, range, operation,
				       path->str);
	}
}

static void add_stacks(struct database *database, const struct stacks *stacks)
{
	sqlite3_stmt *insert =
		database_add_table(database, "stacks",
				   "id INTEGER PRIMARY KEY, frame TEXT, site TEXT, parent INTEGER");
	for (uint32_t index = 1; insert && index < stacks_count(stacks); index++) {
		struct stack stack = stacks_get(stacks, index);
		g_autofree char *frame = frame_label(stacks_frame(stacks, stack.frame));
		g_autofree char *site =
			stack.site ? frame_place(stacks_frame(stacks, stack.site)) : NULL;
		if (stack.parent)
			sqlite3_bind_int64(insert, 4, stack.parent);
		database_insert_values(database, insert, "itt", (int64_t)index, frame, site);
	}
}

/* Of a report's table whose rows belong to processes. */
static void add_rows(struct database *database, const struct table *table)
{
	g_autoptr(GString) sql = g_string_new("process INTEGER");
	for (const struct column *column = table->def->columns; column->key; column++)
		g_string_append_printf(sql, ", %s %s", column->key, sql_type(column->unit));
	sqlite3_stmt *insert = database_add_table(database, table->def->key, sql->str);
	for (guint i = 0; insert && i < table->rows->len; i++) {
		const struct row *row = table_row(table, i);
		sqlite3_bind_int64(insert, 1, row->owner);
		for (int n = 0; table->def->columns[n].key; n++)
			bind_cell(insert, n + 2, row, &table->def->columns[n]);
		database_insert(database, insert);
	}
}

void export_catalog_tables(struct database *database, const struct report *report)
{
	database_insert_values(
		database, database_add_table(database, "info", "release TEXT, origin_ns INTEGER"),
		"ti", CUTIDE_VERSION, report->catalog->first_activity_ns);
	add_owners(database, report, "quality", OWNER_REPORT);
	add_notes(database, report);
	add_owners(database, report, "devices", OWNER_DEVICE);
	add_owners(database, report, "processes", OWNER_PROCESS);
	add_pauses(database, report->catalog);
	add_kernel_names(database, report);
	add_scopes(database, report->catalog);
	add_stacks(database, report->catalog->stacks);
	add_rows(database, report_table(report, site_table.key));
}
