#include "plugin/babeltrace2/import/sqlite_rows.h"

#include "analysis/base/error.h"
#include "plugin/babeltrace2/import/reader.h"

static bool fail(sqlite3 *database, GError **error)
{
	int code = sqlite3_errcode(database);
	if (code == SQLITE_TOOBIG)
		FAIL(error, "a string passes the limit of %d MiB", SQL_MAX_VALUE_MIB);
	else if (code == SQLITE_CORRUPT)
		FAIL(error, "the database is cut off or damaged. Export it again");
	else
		FAIL(error, "%s", sqlite3_errmsg(database));
	return false;
}

sqlite3 *sql_open(const char *path, GError **error)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *escaped = g_uri_escape_string(absolute, "/", false);
	g_autofree char *uri = g_strconcat("file://", escaped, "?immutable=1", NULL);
	g_autoptr(sqlite3) database = NULL;
	if (sqlite3_open_v2(uri, &database,
			    SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL)) {
		fail(database, error);
		return NULL;
	}
	sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_drop_modules(database, NULL);
	sqlite3_limit(database, SQLITE_LIMIT_LENGTH, SQL_MAX_VALUE_MIB << 20);
	return g_steal_pointer(&database);
}

/* With a NULL column, it tells whether the table exists. A view does not count. */
static int find_column(sqlite3 *database, const char *table, const char *column)
{
	return sqlite3_table_column_metadata(database, "main", table, column, NULL, NULL, NULL,
					     NULL, NULL);
}

bool sql_has_table(sqlite3 *database, const char *table, GError **error)
{
	int code = find_column(database, table, NULL);
	return code == SQLITE_OK || (code != SQLITE_ERROR && fail(database, error));
}

bool sql_rows_open(struct sql_rows *rows, sqlite3 *database, const char *table,
		   const struct sql_column *columns, GError **error)
{
	*rows = (struct sql_rows){ table, columns };
	if (find_column(database, table, NULL) != SQLITE_OK)
		return true;

	g_autoptr(GString) query = g_string_new("SELECT ");
	g_autoptr(GString) joins = g_string_new(NULL);
	g_autoptr(GString) condition = g_string_new(NULL);
	for (int i = 0; columns[i].name; i++) {
		const char *name = columns[i].name;
		g_string_append(query, i ? ", " : "");
		if (find_column(database, table, name) != SQLITE_OK) {
			g_string_append(query, "NULL");
			if (columns[i].only)
				return true;
			if (!columns[i].required)
				continue;
			return FAIL(error, "table %s has no column \"%s\"", table, name);
		}
		if (columns[i].only)
			g_string_printf(condition, " WHERE t.\"%s\" = %" G_GINT64_FORMAT, name,
					columns[i].only);
		if (columns[i].type != SQL_STRING_ID) {
			g_string_append_printf(query, "t.\"%s\"", name);
			continue;
		}
		/* A key of the wrong type comes out as a number, which is then refused. */
		g_string_append_printf(query,
				       "CASE WHEN typeof(t.\"%s\") IN ('integer', 'null') "
				       "THEN CAST(s%d.value AS TEXT) ELSE 0 END",
				       name, i);
		g_string_append_printf(joins, " LEFT JOIN StringIds s%d ON s%d.id = t.\"%s\"", i, i,
				       name);
	}
	g_string_append_printf(query, " FROM %s t%s%s", table, joins->str, condition->str);
	if (sqlite3_prepare_v2(database, query->str, -1, &rows->statement, NULL) == SQLITE_OK)
		return true;
	fail(database, error);
	g_prefix_error(error, "table %s: ", table);
	return false;
}

void sql_rows_close(struct sql_rows *rows)
{
	sqlite3_finalize(rows->statement);
	*rows = (struct sql_rows){ 0 };
}

static void prefix_row_number(const struct sql_rows *rows, GError **error)
{
	g_prefix_error(error, "table %s, row %" G_GINT64_FORMAT ": ", rows->table, rows->number);
}

bool sql_rows_fail(const struct sql_rows *rows, const char *column, const char *problem,
		   GError **error)
{
	FAIL(error, "\"%s\" %s", column, problem);
	prefix_row_number(rows, error);
	return false;
}

/* NULL on success, else the problem. It never quotes the value, which may be private. */
static const char *read_cell(sqlite3_stmt *statement, int index, const struct sql_column *column,
			     void *cell)
{
	int type = sqlite3_column_type(statement, index);
	if (column->type == SQL_BLOB) {
		struct sql_blob *blob = cell;
		blob->data = type == SQLITE_BLOB ? sqlite3_column_blob(statement, index) : NULL;
		blob->length = blob->data ? sqlite3_column_bytes(statement, index) : 0;
		return NULL;
	}
	if (column->type == SQL_TEXT || column->type == SQL_STRING_ID) {
		*(const char **)cell = (const char *)sqlite3_column_text(statement, index);
		if (type == SQLITE_TEXT || type == SQLITE_NULL)
			return NULL;
		return column->type == SQL_TEXT ? "must be text" : "must be an integer";
	}
	if (type == SQLITE_NULL) {
		*(int64_t *)cell = column->type == SQL_SIGNED ? SQL_NO_NUMBER : 0;
		return NULL;
	}
	if (type != SQLITE_INTEGER)
		return "must be a 64-bit integer";
	int64_t number = *(int64_t *)cell = sqlite3_column_int64(statement, index);
	if (column->type == SQL_BYTES && (number < 0 || number > IMPORT_MAX_BYTES))
		return number < 0 ? "is negative" : "is too large";
	return NULL;
}

bool sql_rows_next(struct sql_rows *rows, void *row, GError **error)
{
	int code = rows->statement ? sqlite3_step(rows->statement) : SQLITE_DONE;
	if (code == SQLITE_DONE)
		return false;
	rows->number++;
	if (code != SQLITE_ROW) {
		fail(sqlite3_db_handle(rows->statement), error);
		prefix_row_number(rows, error);
		return false;
	}
	for (int i = 0; rows->columns[i].name; i++) {
		const struct sql_column *column = &rows->columns[i];
		const char *problem =
			read_cell(rows->statement, i, column, (char *)row + column->offset);
		if (problem)
			return sql_rows_fail(rows, column->name, problem, error);
	}
	return true;
}
