/* The report as CSV (RFC 4180): one table with a column a field, or all with a line a figure. */
#include <string.h>

#include "analysis/base/printable.h"
#include "analysis/render/render.h"

static void put_text(FILE *file, const char *text)
{
	if (!text)
		return;
	g_autoptr(GString) cell = g_string_new(NULL);
	g_autofree char *shown = printable(text, SIZE_MAX);
	/* A spreadsheet would run it as a formula, even in quotes. */
	char first = shown[strspn(shown, " ")];
	if (first && strchr("=+-@", first))
		g_string_append_c(cell, '\'');
	g_string_append(cell, shown);
	if (strpbrk(cell->str, "\",;")) {
		g_string_replace(cell, "\"", "\"\"", 0);
		fprintf(file, "\"%s\"", cell->str);
	} else {
		fputs(cell->str, file);
	}
}

static void put_cell(FILE *file, const void *row, const struct column *column)
{
	char buffer[32];
	if (column->unit == UNIT_TEXT) {
		put_text(file, CELL(const char *, row, column));
	} else if (column->unit == UNIT_TEXTS) {
		const GPtrArray *texts = CELL(const GPtrArray *, row, column);
		g_autoptr(GString) all = g_string_new(NULL);
		for (guint i = 0; i < texts->len; i++)
			g_string_append_printf(all, "%s%s", i ? " | " : "",
					       (const char *)texts->pdata[i]);
		put_text(file, all->str);
	} else if (cell_known(row, column)) {
		fputs(cell_literal(row, column, buffer), file);
	}
}

static void put_wide(FILE *file, const struct report *report, const struct table *table)
{
	const struct table_def *def = table->def;
	if (def->owner != OWNER_REPORT)
		fputs("owner,", file);
	for (const struct column *column = def->columns; column->key; column++)
		fprintf(file, "%s%s", column->key, column[1].key ? "," : "\n");
	for (guint i = 0; i < table->rows->len; i++) {
		if (def->owner != OWNER_REPORT) {
			put_text(file, report_owner_label(report, def, table_row(table, i)));
			fputc(',', file);
		}
		for (const struct column *column = def->columns; column->key; column++) {
			put_cell(file, table_row(table, i), column);
			fputc(column[1].key ? ',' : '\n', file);
		}
	}
}

static void put_long(FILE *file, const struct report *report, const struct table *table)
{
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table_row(table, i);
		size_t first;
		table_rows_of(table, row->owner, &first);
		for (const struct column *column = table->def->columns; column->key; column++) {
			fprintf(file, "%s,", table->def->key);
			put_text(file, report_owner_label(report, table->def, row));
			fprintf(file, ",%zu,%s,", i - first, column->key);
			put_cell(file, row, column);
			fputc('\n', file);
		}
	}
}

void write_csv(const struct report *report, const struct render_options *options, FILE *file)
{
	if (options->table) {
		put_wide(file, report, report_table(report, options->table));
		return;
	}
	fputs("table,owner,row,field,value\n", file);
	for (guint i = 0; i < report->tables->len; i++)
		put_long(file, report, report->tables->pdata[i]);
}
