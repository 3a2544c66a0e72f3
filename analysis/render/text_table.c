#include "analysis/render/text_table.h"

#include "analysis/render/printable.h"
#include "analysis/units.h"

#define GAP 2
/* Names are cut to fit the width, but no shorter than this; then columns move to a next block. */
#define MIN_NAME_WIDTH 28

struct text_column {
	GPtrArray *cells; /* the heading, then a cell for each row shown */
	size_t width;
	bool is_text;
};

/* NULL for a cell with no value. */
static char *cell_text(const void *row, const struct column *column)
{
	bool real = column->unit >= UNIT_GB_PER_S;
	if (column->unit == UNIT_TEXT)
		return g_strdup(CELL(const char *, row, column));
	if (!cell_known(row, column)) {
		bool traced = real ? isnan(CELL(double, row, column))
				   : CELL(int64_t, row, column) == NO_VALUE;
		return traced ? NULL : g_strdup("not traced");
	}
	char buffer[32];
	switch (column->unit) {
	case UNIT_FLAG:
		return CELL(bool, row, column) ? g_strdup("yes") : NULL;
	case UNIT_COUNT:
		return g_strdup(count_text(CELL(int64_t, row, column)).text);
	case UNIT_BYTES:
		return g_strdup(bytes_text(CELL(int64_t, row, column)).text);
	case UNIT_NS:
		return g_strdup(duration_text(CELL(int64_t, row, column)).text);
	case UNIT_PERCENT:
		return g_strdup(percent_text(CELL(double, row, column)).text);
	default:
		return g_strdup(real ? real_text(CELL(double, row, column)).text
				     : cell_literal(row, column, buffer));
	}
}

static void column_clear(void *column)
{
	g_ptr_array_unref(((struct text_column *)column)->cells);
}

/* Takes the cells. A column with no value at all is left out. */
static void add_column(GArray *columns, GPtrArray *cells, bool is_text)
{
	struct text_column column = { cells, 0, is_text };
	bool has_value = false;
	for (guint i = 0; i < cells->len; i++) {
		g_autofree char *raw = cells->pdata[i];
		has_value |= i > 0 && raw;
		cells->pdata[i] = printable(raw ? raw : "-", 1000);
		column.width = MAX(column.width, printed_width(cells->pdata[i]));
	}
	if (has_value)
		g_array_append_val(columns, column);
	else
		column_clear(&column);
}

static GArray *build_columns(const struct report *report, const struct table_def *def,
			     const GPtrArray *rows)
{
	GArray *columns = g_array_new(false, false, sizeof(struct text_column));
	g_array_set_clear_func(columns, column_clear);
	const GPtrArray *owners =
		def->owner == OWNER_DEVICE ? report->catalog->devices : report->catalog->processes;
	if (def->owner != OWNER_REPORT && owners->len > 1) {
		GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(cells, g_strdup(def->owner == OWNER_DEVICE ? "device" : "process"));
		for (guint i = 0; i < rows->len; i++)
			g_ptr_array_add(cells,
					g_strdup(report_owner_label(report, def, rows->pdata[i])));
		add_column(columns, cells, true);
	}
	for (const struct column *column = def->columns; column->key; column++) {
		if (!column->heading)
			continue;
		GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(cells, g_strdup(column->heading));
		for (guint i = 0; i < rows->len; i++)
			g_ptr_array_add(cells, cell_text(rows->pdata[i], column));
		add_column(columns, cells, column->unit == UNIT_TEXT);
	}
	return columns;
}

static void narrow_names(struct text_column *columns, guint count, size_t width)
{
	size_t total = 0;
	for (guint i = 0; i < count; i++)
		total += GAP + columns[i].width;
	for (; total > width; total--) {
		struct text_column *widest = columns;
		for (guint i = 1; i < count; i++)
			if (columns[i].width > widest->width)
				widest = &columns[i];
		if (widest->width <= MIN(MIN_NAME_WIDTH, width / 2) || !widest->is_text)
			return;
		widest->width--;
	}
}

static void append_cell(GString *line, const struct text_column *column, guint row)
{
	g_autofree char *cell = printable(column->cells->pdata[row], column->width);
	int padding = (int)(column->width - printed_width(cell));
	g_string_append_printf(line, "%*s%s%*s", GAP + (column->is_text ? 0 : padding), "", cell,
			       column->is_text ? padding : 0, "");
}

/* Writes the first column and as many from `next` on as fit. Returns the first left over. */
static guint write_block(const struct text_column *columns, guint count, guint next, size_t width,
			 FILE *file)
{
	size_t used = GAP + columns[0].width;
	guint end = next;
	while (end < count && (end == next || used + GAP + columns[end].width <= width))
		used += GAP + columns[end++].width;
	g_autoptr(GString) line = g_string_new(NULL);
	for (guint row = 0; row < columns[0].cells->len; row++) {
		g_string_truncate(line, 0);
		append_cell(line, &columns[0], row);
		for (guint i = next; i < end; i++)
			append_cell(line, &columns[i], row);
		fprintf(file, "%s\n", g_strchomp(line->str));
	}
	return end;
}

void write_text_table(const struct report *report, const struct table *table,
		      const struct render_options *options, FILE *file)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	for (size_t next = 0, first, count; next < table->rows->len; next = first + count) {
		count = table_rows_of(table, ((const struct row *)table_row(table, next))->owner,
				      &first);
		size_t shown = table->def->ranked && options->top ? MIN(count, (size_t)options->top)
								  : count;
		for (size_t i = first; i < first + shown; i++)
			g_ptr_array_add(rows, (void *)table_row(table, i));
	}
	g_autoptr(GArray) built = build_columns(report, table->def, rows);
	if (built->len == 0)
		return;
	struct text_column *columns = &g_array_index(built, struct text_column, 0);
	narrow_names(columns, built->len, options->width);

	fprintf(file, "\n%s", table->def->title);
	if (rows->len < table->rows->len)
		fprintf(file, " (top %u of %s)", rows->len, count_text(table->rows->len).text);
	fputc('\n', file);
	guint next = 1;
	do
		next = write_block(columns, built->len, next, options->width, file);
	while (next < built->len);
}
