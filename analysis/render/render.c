#include "analysis/render/render.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "analysis/error.h"
#include "analysis/metrics/metric.h"
#include "analysis/render/printable.h"
#include "analysis/summary/write.h"
#include "analysis/timeline/timeline.h"

#define DEFAULT_WIDTH 100
#define MIN_WIDTH 40

static const struct format formats[] = {
	{ "text", write_text, &timeline_sketch_metric },
	{ "json", write_json },
	{ "csv", write_csv },
	{ "html", write_html, &timeline_metric },
	{ "summary", write_summary, &timeline_sketch_metric, true },
};

static void refuse(const char *what, const char *name, const GString *choices, GError **error)
{
	g_autofree char *shown = printable(name, 60);
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_USAGE, "there is no %s `%s`; choose from:%s",
		    what, shown, choices->str);
}

const struct format *format_named(const char *name, GError **error)
{
	g_autoptr(GString) choices = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (g_str_equal(formats[i].name, name))
			return &formats[i];
		g_string_append_printf(choices, " %s", formats[i].name);
	}
	refuse("format", name, choices, error);
	return NULL;
}

const struct table_def *table_named(const char *key, GError **error)
{
	g_autoptr(GString) choices = g_string_new(NULL);
	for (const struct metric *const *metric = all_metrics; *metric; metric++) {
		for (const struct table_def *const *def = (*metric)->tables; *def; def++) {
			if (g_str_equal((*def)->key, key))
				return *def;
			g_string_append_printf(choices, " %s", (*def)->key);
		}
	}
	refuse("table", key, choices, error);
	return NULL;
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
