#include "analysis/render/render.h"
#include "analysis/table/json.h"

#include <sys/ioctl.h>

#define DEFAULT_WIDTH 100
#define MIN_WIDTH 40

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

void write_json(const struct report *report, const struct render_options *options, FILE *file)
{
	(void)options;
	json_write_report(report, file);
}
