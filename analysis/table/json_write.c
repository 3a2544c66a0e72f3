#include "analysis/table/json.h"

static void put_cell(struct json_writer *json, const char *key, const void *row,
		     const struct column *column)
{
	char buffer[32];
	if (!row || !cell_known(row, column)) {
		json_text(json, key, NULL);
	} else if (column->unit == UNIT_TEXT) {
		json_text(json, key, CELL(const char *, row, column));
	} else if (column->unit == UNIT_TEXTS) {
		const GPtrArray *texts = CELL(const GPtrArray *, row, column);
		json_array(json, key);
		for (guint i = 0; i < texts->len; i++)
			json_text(json, NULL, texts->pdata[i]);
		json_close(json);
	} else {
		json_literal(json, key, cell_literal(row, column, buffer));
	}
}

void json_row_fields(struct json_writer *json, const void *row, const struct column *columns)
{
	for (const struct column *column = columns; column->key; column++)
		put_cell(json, column->key, row, column);
}

static void put_table(struct json_writer *json, const struct table *table, uint32_t owner)
{
	const struct table_def *def = table->def;
	size_t first, count = table_rows_of(table, owner, &first);
	if (def->shape == SHAPE_LIST)
		json_array(json, def->key);
	for (size_t i = first; i < first + count; i++) {
		if (def->shape != SHAPE_INLINE)
			json_object(json, def->shape == SHAPE_SINGLE ? def->key : NULL);
		json_row_fields(json, table_row(table, i), def->columns);
		if (def->shape != SHAPE_INLINE)
			json_close(json);
	}
	if (def->shape == SHAPE_LIST)
		json_close(json);
	else if (def->shape == SHAPE_SINGLE && count == 0)
		json_text(json, def->key, NULL);
}

/* The owner's own fields come first, and then its nested tables. */
static void put_tables(struct json_writer *json, const struct report *report, enum owner kind,
		       uint32_t owner)
{
	for (int nested = 0; nested <= 1; nested++) {
		for (guint i = 0; i < report->tables->len; i++) {
			const struct table *table = report->tables->pdata[i];
			if (table->def->owner == kind &&
			    (table->def->shape != SHAPE_INLINE) == nested)
				put_table(json, table, owner);
		}
	}
}

static void put_owners(struct json_writer *json, const struct report *report, const char *key,
		       enum owner kind)
{
	json_array(json, key);
	for (guint i = 0; i < report_owner_count(report, kind); i++) {
		json_object(json, NULL);
		put_tables(json, report, kind, i);
		json_close(json);
	}
	json_close(json);
}

void json_write_report(const struct report *report, FILE *file)
{
	struct json_writer json;
	json_begin(&json, file, JSON_INDENTED);
	json_integer(&json, "schema", JSON_SCHEMA);
	put_tables(&json, report, OWNER_REPORT, 0);
	if (report->catalog) {
		put_owners(&json, report, "devices", OWNER_DEVICE);
		put_owners(&json, report, "processes", OWNER_PROCESS);
	}
	json_end(&json);
}

/* Unlike a report, a summary keeps every digit, and tells "not traced" from "no value". */
static void put_stored_cell(struct json_writer *json, const void *row, const struct column *column,
			    int64_t origin_ns)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];
	g_assert(column->unit != UNIT_TEXTS);
	if (column->unit != UNIT_TEXT && !cell_known(row, column))
		json_text(json, NULL, cell_traced(row, column) ? NULL : NOT_TRACED_TEXT);
	else if (column->unit >= UNIT_GB_PER_S)
		json_literal(json, NULL,
			     g_ascii_dtostr(buffer, sizeof(buffer), CELL(double, row, column)));
	else if (column->role == ROLE_INSTANT)
		json_integer(json, NULL, CELL(int64_t, row, column) + origin_ns);
	else
		put_cell(json, NULL, row, column);
}

static void put_stored_table(struct json_writer *json, const struct table *table, int64_t origin_ns)
{
	g_autoptr(GPtrArray) columns = table_all_columns(table->def);
	json->break_line = true;
	json_object(json, table->def->key);
	json_flag(json, "quiet", table->quiet);
	json_array(json, "columns");
	for (guint i = 0; i < columns->len; i++)
		json_text(json, NULL, ((const struct column *)columns->pdata[i])->key);
	json_close(json);

	json_array(json, "rows");
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table_row(table, i);
		json->break_line = true;
		json_array(json, NULL);
		json_integer(json, NULL, row->owner);
		for (guint n = 0; n < columns->len; n++)
			put_stored_cell(json, row, columns->pdata[n], origin_ns);
		json_close(json);
	}
	json_close(json);
	json_close(json);
}

void json_write_summary(const GPtrArray *tables, int64_t origin_ns, FILE *file)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(SUMMARY_CHECKSUM);
	struct json_writer json;
	json_begin(&json, file, JSON_COMPACT);
	json.checksum = checksum;
	json_integer(&json, SUMMARY_VERSION_KEY, SUMMARY_VERSION);
	json_text(&json, "written_by", CUTIDE_VERSION);
	json_object(&json, "tables");
	for (guint i = 0; i < tables->len; i++)
		put_stored_table(&json, tables->pdata[i], origin_ns);
	json_close(&json);

	json.checksum = NULL;
	json.break_line = true;
	json_text(&json, "checksum", g_checksum_get_string(checksum));
	json_end(&json);
	fputc('\n', file);
}
