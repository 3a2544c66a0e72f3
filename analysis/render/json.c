/* The report as JSON, with each device's and process's tables inside its own object. */
#include <string.h>
#include <yajl/yajl_gen.h>

#include "analysis/render/render.h"

static void put_text(yajl_gen json, const char *text)
{
	yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void put_cell(yajl_gen json, const void *row, const struct column *column)
{
	if (!cell_known(row, column)) {
		yajl_gen_null(json);
	} else if (column->unit == UNIT_TEXT) {
		put_text(json, CELL(const char *, row, column));
	} else if (column->unit == UNIT_TEXTS) {
		const GPtrArray *texts = CELL(const GPtrArray *, row, column);
		yajl_gen_array_open(json);
		for (guint i = 0; i < texts->len; i++)
			put_text(json, texts->pdata[i]);
		yajl_gen_array_close(json);
	} else {
		char buffer[32];
		const char *literal = cell_literal(row, column, buffer);
		yajl_gen_number(json, literal, strlen(literal));
	}
}

static void put_row(yajl_gen json, const struct table *table, size_t index)
{
	if (table->def->shape != SHAPE_INLINE)
		yajl_gen_map_open(json);
	for (const struct column *column = table->def->columns; column->key; column++) {
		put_text(json, column->key);
		put_cell(json, table_row(table, index), column);
	}
	if (table->def->shape != SHAPE_INLINE)
		yajl_gen_map_close(json);
}

static void put_table(yajl_gen json, const struct table *table, uint32_t owner)
{
	size_t first, count = table_rows_of(table, owner, &first);
	if (table->def->shape != SHAPE_INLINE)
		put_text(json, table->def->key);
	if (table->def->shape == SHAPE_LIST)
		yajl_gen_array_open(json);
	for (size_t i = first; i < first + count; i++)
		put_row(json, table, i);
	if (table->def->shape == SHAPE_LIST)
		yajl_gen_array_close(json);
	else if (table->def->shape == SHAPE_SINGLE && count == 0)
		yajl_gen_null(json);
}

static void put_tables(yajl_gen json, const struct report *report, enum owner kind, uint32_t owner)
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

static void put_owners(yajl_gen json, const struct report *report, const char *key, enum owner kind,
		       guint count)
{
	put_text(json, key);
	yajl_gen_array_open(json);
	for (guint i = 0; i < count; i++) {
		yajl_gen_map_open(json);
		put_tables(json, report, kind, i);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
}

static void print(void *file, const char *text, size_t length)
{
	fwrite_unlocked(text, 1, length, file);
}

void write_json(const struct report *report, const struct render_options *options, FILE *file)
{
	(void)options;
	yajl_gen json = yajl_gen_alloc(NULL);
	yajl_gen_config(json, yajl_gen_beautify, 1);
	yajl_gen_config(json, yajl_gen_indent_string, " ");
	yajl_gen_config(json, yajl_gen_print_callback, print, file);
	yajl_gen_map_open(json);
	put_text(json, "schema");
	yajl_gen_integer(json, JSON_SCHEMA);
	put_tables(json, report, OWNER_REPORT, 0);
	if (report->catalog) {
		put_owners(json, report, "devices", OWNER_DEVICE, report->catalog->devices->len);
		put_owners(json, report, "processes", OWNER_PROCESS,
			   report->catalog->processes->len);
	}
	yajl_gen_map_close(json);
	yajl_gen_free(json);
}
