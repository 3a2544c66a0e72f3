#include "analysis/table/table.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/capped.h"

static size_t first_row_from(const struct table *table, uint32_t owner)
{
	size_t low = 0, high = table->rows->len;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (((const struct row *)table_row(table, middle))->owner < owner)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t table_rows_of(const struct table *table, uint32_t owner, size_t *first)
{
	*first = first_row_from(table, owner);
	return first_row_from(table, owner + 1) - *first;
}

const struct column *table_column(const struct table_def *def, const char *key)
{
	for (const struct column *column = def->columns; column->key; column++)
		if (g_str_equal(column->key, key))
			return column;
	return NULL;
}

GPtrArray *table_all_columns(const struct table_def *def)
{
	GPtrArray *all = g_ptr_array_new();
	const struct column *const lists[] = { def->columns, def->private_columns };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		for (const struct column *column = lists[i]; column && column->key; column++)
			g_ptr_array_add(all, (void *)column);
	return all;
}

void table_keep_columns(struct table *table)
{
	size_t bytes = table->def->row_bytes;
	g_autofree char *mask = g_malloc0(bytes);
	g_autoptr(GPtrArray) columns = table_all_columns(table->def);
	memset(mask, 0xff, sizeof(struct row));
	for (guint i = 0; i < columns->len; i++) {
		const struct column *column = columns->pdata[i];
		memset(mask + column->offset, 0xff, cell_bytes(column));
	}
	for (guint i = 0; i < table->rows->len; i++) {
		char *row = table->rows->data + i * bytes;
		for (size_t byte = 0; byte < bytes; byte++)
			row[byte] = (char)(row[byte] & mask[byte]);
	}
}

int64_t table_sum(const struct table *table, const char *key)
{
	const struct column *column = table_column(table->def, key);
	int64_t sum = 0;
	for (guint i = 0; i < table->rows->len; i++)
		add_capped(&sum, MAX(CELL(int64_t, table_row(table, i), column), 0));
	return sum;
}

bool cell_known(const void *row, const struct column *column)
{
	switch (column->unit) {
	case UNIT_TEXT:
		return CELL(const char *, row, column) != NULL;
	case UNIT_TEXTS:
	case UNIT_FLAG:
		return true;
	case UNIT_ID:
	case UNIT_COUNT:
	case UNIT_BYTES:
	case UNIT_NS:
		return CELL(int64_t, row, column) > NOT_TRACED;
	case UNIT_GB_PER_S:
	case UNIT_PERCENT:
	case UNIT_RATIO:
		return isfinite(CELL(double, row, column));
	}
	g_assert_not_reached();
}

bool cell_traced(const void *row, const struct column *column)
{
	return column->unit >= UNIT_GB_PER_S ? isnan(CELL(double, row, column))
					     : CELL(int64_t, row, column) == NO_VALUE;
}

const char *cell_literal(const void *row, const struct column *column, char buffer[static 32])
{
	if (column->unit == UNIT_FLAG)
		return CELL(bool, row, column) ? "true" : "false";
	if (column->unit >= UNIT_GB_PER_S)
		return g_ascii_formatd(buffer, 32, "%.12g", CELL(double, row, column));
	g_snprintf(buffer, 32, "%" PRId64, CELL(int64_t, row, column));
	return buffer;
}

double cell_number(const void *row, const struct column *column)
{
	if (!cell_known(row, column))
		return NAN;
	return column->unit >= UNIT_GB_PER_S ? CELL(double, row, column)
					     : (double)CELL(int64_t, row, column);
}
