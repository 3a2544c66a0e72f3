/*
 * A note on which figures depend on the clocks of different hosts agreeing, which a trace cannot
 * show.
 */
#include "analysis/metrics/metric.h"

static void conclude(struct report *report)
{
	g_autofree char *hosts = catalog_clocks(report->catalog);
	if (!hosts)
		return;
	report_note(
		report,
		report_text(report,
			    "%s. %s, the GPUs' common timeline, and which processes the advice "
			    "takes to run side by side are only as right as those clocks agree. "
			    "No other figure needs them to.",
			    hosts,
			    selection_has_window(report->options.selection)
				    ? "The window, start times"
				    : "Start times"));
}

const struct metric clocks_metric = {
	.tables = TABLES(NULL),
	.conclude = conclude,
};
