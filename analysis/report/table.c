#include "analysis/report/table.h"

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
