#include "analysis/export/record_tables.h"

#include "analysis/metrics/standstills.h"
#include "analysis/order/record_columns.h"

static const char *const table_names[RECORD_RANGE_BEGIN] = {
	[RECORD_RANGE] = "ranges",
	[RECORD_CALL] = "calls",
	[RECORD_OVERHEAD] = "overheads",
	[RECORD_KERNEL] = "kernels",
	[RECORD_COPY] = "copies",
	[RECORD_MEMSET] = "memsets",
	[RECORD_MIGRATION] = "migrations",
	[RECORD_FAULT] = "faults",
	[RECORD_SYNC] = "syncs",
	[RECORD_EVENT_RECORD] = "event_records",
	[RECORD_HOST_FUNCTION] = "host_functions",
	[RECORD_ALLOCATION] = "allocations",
	[RECORD_MARK] = "marks",
	[RECORD_TRAFFIC] = "traffic",
	[RECORD_SPIN] = "spins",
	[RECORD_COLLECTIVE] = "collectives",
	[RECORD_PULL] = "pulls",
	[RECORD_GAP] = "standstills",
	[RECORD_MISSING] = "missing_launches",
};

/* What follows from a record's class or kind, and so is no member. It comes after the members. */
static const char *const derived_columns[RECORD_RANGE_BEGIN] = {
	[RECORD_KERNEL] = ", communication INTEGER",
	[RECORD_COPY] = ", prefetch INTEGER",
	[RECORD_CALL] = ", blocking INTEGER, nested INTEGER",
	[RECORD_GAP] = ", unaccounted INTEGER, cause TEXT",
};

struct record_table {
	sqlite3_stmt *insert;
	GPtrArray *columns; /* const struct record_column * */
};

struct record_tables {
	struct database *database;
	const struct catalog *catalog;
	struct record_table by_type[RECORD_RANGE_BEGIN];
};

static const char *sql_type(const struct record_column *column)
{
	if (g_str_equal(column->key, "id"))
		return "INTEGER PRIMARY KEY";
	return column->labels || column->form == FORM_NAME ? "TEXT" : "INTEGER";
}

static struct record_table add_table(struct database *database, enum record_type type)
{
	struct record_table table = { .columns = g_ptr_array_new() };
	g_autoptr(GString) sql = g_string_new(NULL);
	for (const struct record_column *column = record_columns; column->key; column++) {
		if (!(column->types & RECORD_BIT(type)))
			continue;
		g_string_append_printf(sql, "%s%s %s", sql->len ? ", " : "", column->key,
				       sql_type(column));
		g_ptr_array_add(table.columns, (void *)column);
	}
	g_string_append(sql, derived_columns[type] ?: "");
	table.insert = database_add_table(database, table_names[type], sql->str);
	return table;
}

struct record_tables *record_tables_new(struct database *database, const struct catalog *catalog)
{
	struct record_tables *tables = g_new(struct record_tables, 1);
	*tables = (struct record_tables){ database, catalog };
	for (enum record_type type = 0; type < RECORD_RANGE_BEGIN; type++)
		if (table_names[type])
			tables->by_type[type] = add_table(database, type);
	return tables;
}

void record_tables_free(struct record_tables *tables)
{
	for (enum record_type type = 0; type < RECORD_RANGE_BEGIN; type++)
		g_clear_pointer(&tables->by_type[type].columns, g_ptr_array_unref);
	g_free(tables);
}

/* What is not known stays NULL. */
static void bind_cell(const struct catalog *catalog, sqlite3_stmt *insert, int place,
		      const struct record *record, const struct record_column *column)
{
	int64_t value = (int64_t)record_cell(record, column);
	if (column->labels) {
		sqlite3_bind_text(insert, place, column->labels[value], -1, SQLITE_STATIC);
		return;
	}
	switch (column->form) {
	case FORM_NAME:
		sqlite3_bind_text(insert, place, names_text(catalog->names, (uint32_t)value), -1,
				  SQLITE_STATIC);
		break;
	case FORM_TIME:
	case FORM_CALL_TIME:
		if (column->form == FORM_TIME ? !record->untimed : record->has_call)
			sqlite3_bind_int64(insert, place, value - catalog->first_activity_ns);
		break;
	default:
		if (value || column->form != FORM_OPTIONAL)
			sqlite3_bind_int64(insert, place, value);
	}
}

static void bind_derived(sqlite3_stmt *insert, int place, const struct record *record)
{
	switch (record->type) {
	case RECORD_KERNEL:
		sqlite3_bind_int(insert, place, record->class == CLASS_COMM);
		break;
	case RECORD_COPY:
		sqlite3_bind_int(insert, place, record_is_prefetch(record));
		break;
	case RECORD_CALL:
		sqlite3_bind_int(insert, place, record_blocks(record));
		sqlite3_bind_int(insert, place + 1, record->nested);
		break;
	case RECORD_GAP:
		sqlite3_bind_int(insert, place, record_is_unaccounted(record));
		sqlite3_bind_text(insert, place + 1, gap_cause_label(record->kind), -1,
				  SQLITE_STATIC);
		break;
	default:
		break;
	}
}

bool record_tables_add(struct record_tables *tables, const struct record *record)
{
	const struct record_table *table = &tables->by_type[record->type];
	if (!table->insert)
		return !table->columns;
	int count = (int)table->columns->len;
	for (int i = 0; i < count; i++)
		bind_cell(tables->catalog, table->insert, i + 1, record, table->columns->pdata[i]);
	bind_derived(table->insert, count + 1, record);
	return database_insert(tables->database, table->insert);
}
