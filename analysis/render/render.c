#include "analysis/render/render.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#define DEFAULT_WIDTH 100
#define MIN_WIDTH 40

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

size_t text_width(FILE *stream)
{
	if (!stream)
		return DEFAULT_WIDTH;
	const char *variable = g_getenv("COLUMNS");
	guint64 columns = 0;
	struct winsize size;
	if ((!variable ||
	     !g_ascii_string_to_unsigned(variable, 10, 1, UINT16_MAX, &columns, NULL)) &&
	    ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
		columns = size.ws_col;
	return columns ? MAX(columns, MIN_WIDTH) : DEFAULT_WIDTH;
}
