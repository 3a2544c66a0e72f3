/* The report as one page: the files of page/, with the report between them as JSON. */
#include <string.h>

#include "analysis/metrics/quality.h"
#include "analysis/render/html_overview.h"
#include "analysis/render/page/page.h"
#include "analysis/render/render.h"
#include "analysis/render/subject.h"

/* The most that all tables take of the page, and the most rows of one. */
#define TABLES_BYTES 1800000
#define MAX_ROWS 2000
#define MAX_CELL_WIDTH 2000

static const char *const unit_words[] = {
	[UNIT_TEXT] = "text",	[UNIT_TEXTS] = "texts",	      [UNIT_FLAG] = "flag",
	[UNIT_ID] = "id",	[UNIT_COUNT] = "count",	      [UNIT_BYTES] = "bytes",
	[UNIT_NS] = "ns",	[UNIT_GB_PER_S] = "gb_per_s", [UNIT_PERCENT] = "percent",
	[UNIT_RATIO] = "ratio",
};

static const char *const owner_words[] = {
	[OWNER_REPORT] = "report",
	[OWNER_DEVICE] = "device",
	[OWNER_PROCESS] = "process",
};

static void put_cell(struct page_data *data, const void *row, const struct column *column)
{
	char buffer[32];
	if (column->unit == UNIT_TEXT) {
		page_data_text(data, CELL(const char *, row, column), MAX_CELL_WIDTH);
	} else if (column->unit == UNIT_TEXTS) {
		const GPtrArray *texts = CELL(const GPtrArray *, row, column);
		yajl_gen_array_open(data->json);
		for (guint i = 0; i < texts->len; i++)
			page_data_text(data, texts->pdata[i], MAX_CELL_WIDTH);
		yajl_gen_array_close(data->json);
	} else if (!cell_known(row, column)) {
		page_data_text(data, cell_traced(row, column) ? NULL : "not traced",
			       MAX_CELL_WIDTH);
	} else if (column->unit == UNIT_ID) {
		/* As text, since a script's numbers have only 53 bits. */
		page_data_word(data, cell_literal(row, column, buffer));
	} else {
		const char *literal = cell_literal(row, column, buffer);
		yajl_gen_number(data->json, literal, strlen(literal));
	}
}

/* Each owner gets its share of the rows and the bytes, so that none is left out for another. */
static void put_rows(struct page_data *data, const struct table *table, guint owners,
		     size_t end_bytes)
{
	size_t written = 0;
	page_data_list_field(data, "rows");
	for (guint owner = 0; owner < owners && written < MAX_ROWS; owner++) {
		size_t first, count = table_rows_of(table, owner, &first);
		count = MIN(count, MAX((MAX_ROWS - written) / (owners - owner), 1));
		size_t stop_bytes = data->bytes + page_data_share(data, end_bytes, owners - owner);
		for (size_t i = first; i < first + count && data->bytes < stop_bytes; i++) {
			yajl_gen_array_open(data->json);
			yajl_gen_integer(data->json, owner);
			for (const struct column *column = table->def->columns; column->key;
			     column++)
				put_cell(data, table_row(table, i), column);
			yajl_gen_array_close(data->json);
			written++;
		}
	}
	yajl_gen_array_close(data->json);
}

static void put_table(struct page_data *data, const struct catalog *catalog,
		      const struct table *table, size_t share_bytes)
{
	const struct table_def *def = table->def;
	size_t end_bytes = data->bytes + share_bytes;
	yajl_gen_map_open(data->json);
	page_data_text_field(data, "key", def->key);
	page_data_text_field(data, "title", def->title);
	page_data_text_field(data, "meaning", def->meaning);
	page_data_text_field(data, "owner", owner_words[def->owner]);
	page_data_word(data, "quiet");
	yajl_gen_bool(data->json, table->quiet);
	page_data_integer_field(data, "total", table->rows->len);
	page_data_list_field(data, "columns");
	for (const struct column *column = def->columns; column->key; column++) {
		yajl_gen_map_open(data->json);
		page_data_text_field(data, "key", column->key);
		page_data_text_field(data, "unit", unit_words[column->unit]);
		page_data_text_field(data, "heading", column->heading);
		page_data_text_field(data, "meaning", column->meaning);
		yajl_gen_map_close(data->json);
	}
	yajl_gen_array_close(data->json);
	put_rows(data, table,
		 def->owner == OWNER_DEVICE    ? catalog->devices->len
		 : def->owner == OWNER_PROCESS ? catalog->processes->len
					       : 1,
		 end_bytes);
	yajl_gen_map_close(data->json);
}

static void put_tables(struct page_data *data, const struct report *report)
{
	size_t end_bytes = data->bytes + TABLES_BYTES;
	size_t filled = 0;
	for (guint i = 0; i < report->tables->len; i++)
		filled += ((const struct table *)report->tables->pdata[i])->rows->len > 0;
	page_data_list_field(data, "tables");
	for (guint i = 0; i < report->tables->len; i++) {
		const struct table *table = report->tables->pdata[i];
		/* Most tables are small, so one may take the share of several. */
		if (table->rows->len > 0)
			put_table(data, report->catalog, table,
				  page_data_share(data, end_bytes, (filled-- + 3) / 4 + 1));
	}
	yajl_gen_array_close(data->json);
}

static void put_subjects(struct page_data *data, const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	const struct quality_row *quality = report_row(report, &quality_table, 0);
	g_autofree char *subject = report_subject(report);
	page_data_text_field(data, "version", CUTIDE_VERSION);
	page_data_text_field(data, "subject", subject);
	page_data_text_field(data, "verdict", quality->verdict);
	page_data_word(data, "complete");
	yajl_gen_bool(data->json, quality->complete);
	page_data_list_field(data, "notes");
	for (guint i = 0; i < report->notes->len; i++)
		page_data_text(data, report->notes->pdata[i], MAX_CELL_WIDTH);
	yajl_gen_array_close(data->json);
	page_data_list_field(data, "devices");
	for (guint i = 0; i < catalog->devices->len; i++)
		page_data_text(data, catalog_device(catalog, i)->label, MAX_CELL_WIDTH);
	yajl_gen_array_close(data->json);
	page_data_list_field(data, "processes");
	for (guint i = 0; i < catalog->processes->len; i++)
		page_data_text(data, catalog_process(catalog, i)->label, MAX_CELL_WIDTH);
	yajl_gen_array_close(data->json);
}

void write_html(const struct report *report, const struct render_options *options, FILE *file)
{
	(void)options;
	fputs(page_before_data, file);
	struct page_data data;
	page_data_open(&data, file);
	put_subjects(&data, report);
	put_tables(&data, report);
	page_data_word(&data, "timeline");
	put_overview(&data, report);
	page_data_close(&data);
	fputs(page_after_data, file);
}
