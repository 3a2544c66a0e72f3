#include "analysis/live/view.h"

#include "analysis/live/exposition.h"

#define MOST_EMPTY_ROWS 10

const char *const row_state_labels[] = {
	[ROW_MEASURED] = "measured",
	[ROW_INCOMPLETE] = "incomplete",
	[ROW_PENDING] = "pending",
	[ROW_NOT_TRACED] = "not_traced",
};

enum row_state row_state(const struct view_row *row)
{
	const struct figures *figures = &row->figures;
	if (row->pending)
		return ROW_PENDING;
	if (figures->traced_ns + figures->kernels + figures->copies + figures->memsets == 0)
		return ROW_NOT_TRACED;
	return figures->unknown_ns > 0 || row->flawed ? ROW_INCOMPLETE : ROW_MEASURED;
}

void view_row(struct view *view, const struct view_row *row)
{
	view->unflushed = true;
	if (view->exposition)
		exposition_add(view->exposition, row);
	if (view->json)
		view_json_row(view, row);
	else
		view_text_row(view, row);
}

void view_note(struct view *view, int64_t time_ns, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	view->unflushed = true;
	if (view->json)
		view_json_note(view, time_ns, text);
	else
		view_text_note(view, time_ns, text);
}

void view_introduce(struct view *view, int64_t time_ns, const struct view_device *device)
{
	/* In JSON every row says this. */
	if (!view->json && device->name)
		view_note(view, time_ns, "%s is %s%s%s", device->label, device->name,
			  device->host ? " on " : "", device->host ? device->host : "");
}

int64_t view_interval_end_ns(const struct view *view, struct series *series, int64_t start_ns,
			     int64_t limit_ns)
{
	int64_t empty = 0;
	if ((limit_ns - start_ns) / view->interval_ns > MOST_EMPTY_ROWS) {
		int64_t until_ns = series_empty_until_ns(series);
		empty = (MIN(until_ns, limit_ns) - start_ns) / view->interval_ns;
	}
	return start_ns + (empty > MOST_EMPTY_ROWS ? empty : 1) * view->interval_ns;
}
