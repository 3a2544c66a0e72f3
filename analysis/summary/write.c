/* A summary as JSON, with a line for each row. */
#include "analysis/summary/write.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "analysis/summary/catalog_tables.h"
#include "analysis/summary/format.h"
#include "analysis/summary/sketch_tables.h"

struct writer {
	yajl_gen json;
	FILE *file;
	GChecksum *checksum;
	int64_t origin_ns;
	bool break_line; /* after the next comma or bracket */
};

static void print(void *data, const char *text, size_t length)
{
	struct writer *writer = data;
	if (writer->break_line && *text != ',')
		fputc_unlocked('\n', writer->file);
	fwrite_unlocked(text, 1, length, writer->file);
	if (writer->break_line && *text == ',')
		fputc_unlocked('\n', writer->file);
	writer->break_line = false;
}

static void put_text(struct writer *writer, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	summary_checksum_add(writer->checksum, text, length);
	if (text)
		yajl_gen_string(writer->json, (const unsigned char *)text, length);
	else
		yajl_gen_null(writer->json);
}

static void put_literal(struct writer *writer, const char *literal)
{
	summary_checksum_add(writer->checksum, literal, strlen(literal));
	yajl_gen_number(writer->json, literal, strlen(literal));
}

static void put_integer(struct writer *writer, int64_t value)
{
	char buffer[32];
	g_snprintf(buffer, sizeof(buffer), "%" PRId64, value);
	put_literal(writer, buffer);
}

static void put_cell(struct writer *writer, const void *row, const struct column *column)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];
	g_assert(column->unit != UNIT_TEXTS);
	if (column->unit == UNIT_TEXT)
		put_text(writer, CELL(const char *, row, column));
	else if (!cell_known(row, column))
		put_text(writer, cell_traced(row, column) ? NULL : SUMMARY_NOT_TRACED);
	else if (column->unit >= UNIT_GB_PER_S)
		put_literal(writer,
			    g_ascii_dtostr(buffer, sizeof(buffer), CELL(double, row, column)));
	else if (column->role == ROLE_INSTANT)
		put_integer(writer, CELL(int64_t, row, column) + writer->origin_ns);
	else
		put_literal(writer, cell_literal(row, column, buffer));
}

static void put_table(struct writer *writer, const struct table *table)
{
	g_autoptr(GPtrArray) columns = table_all_columns(table->def);
	writer->break_line = true;
	put_text(writer, table->def->key);
	yajl_gen_map_open(writer->json);
	put_text(writer, "quiet");
	put_literal(writer, table->quiet ? "true" : "false");
	put_text(writer, "columns");
	yajl_gen_array_open(writer->json);
	for (guint i = 0; i < columns->len; i++)
		put_text(writer, ((const struct column *)columns->pdata[i])->key);
	yajl_gen_array_close(writer->json);
	put_text(writer, "rows");
	yajl_gen_array_open(writer->json);
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table_row(table, i);
		writer->break_line = true;
		yajl_gen_array_open(writer->json);
		put_integer(writer, row->owner);
		for (guint n = 0; n < columns->len; n++)
			put_cell(writer, row, columns->pdata[n]);
		yajl_gen_array_close(writer->json);
	}
	yajl_gen_array_close(writer->json);
	yajl_gen_map_close(writer->json);
}

static void put_tables(struct writer *writer, const struct report *report)
{
	g_autoptr(GPtrArray) tables = report_summary_tables(report);
	for (guint i = 0; i < tables->len; i++)
		put_table(writer, tables->pdata[i]);
}

void write_summary(const struct report *report, const struct render_options *options, FILE *file)
{
	(void)options;
	struct report *own = report_new();
	own->options = report->options;
	catalog_tables_add(own);
	catalog_tables_fill(own, report->catalog);
	sketch_tables_add(own);
	sketch_tables_fill(own, report);

	g_autoptr(GChecksum) checksum = summary_checksum_new();
	struct writer writer = { yajl_gen_alloc(NULL), file, checksum,
				 report->catalog->first_activity_ns };
	yajl_gen_config(writer.json, yajl_gen_print_callback, print, &writer);
	yajl_gen_map_open(writer.json);
	put_text(&writer, SUMMARY_SIGN);
	put_integer(&writer, SUMMARY_VERSION);
	put_text(&writer, "written_by");
	put_text(&writer, CUTIDE_VERSION);
	put_text(&writer, "tables");
	yajl_gen_map_open(writer.json);
	put_tables(&writer, own);
	put_tables(&writer, report);
	yajl_gen_map_close(writer.json);

	writer.break_line = true;
	g_autoptr(GChecksum) final = g_checksum_copy(checksum);
	put_text(&writer, "checksum");
	put_text(&writer, g_checksum_get_string(final));
	yajl_gen_map_close(writer.json);
	yajl_gen_free(writer.json);
	fputc('\n', file);
	report_free(own);
}
