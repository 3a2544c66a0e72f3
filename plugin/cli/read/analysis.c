#include "plugin/cli/read/analysis.h"

#include "plugin/babeltrace2/report_settings.h"
#include "plugin/babeltrace2/report_sink.h"
#include "plugin/cli/base/signals.h"
#include "plugin/cli/read/graph.h"

struct analysis *analysis_read(const struct inputs *inputs, const bt_value *params, GError **error)
{
	g_autoptr(bt_value) defaults = bt_value_map_create();
	struct report_settings settings;
	if (!report_settings_read(&settings, params ?: defaults, error))
		return NULL;
	g_autoptr(Analysis) analysis = g_new0(struct analysis, 1);
	analysis->options = settings.options;
	feed_open(&analysis->feed, settings.memory_bytes);

	const struct stage sink = { "cutide", "report", params, report_sink_class_new(),
				    &analysis->feed };
	bool read = graph_run(inputs, &sink, 1, error);
	bt_component_class_sink_put_ref(sink.own_class);
	return read && feed_check(&analysis->feed, error) ? g_steal_pointer(&analysis) : NULL;
}

static bool is_set(void *interrupter)
{
	return bt_interrupter_is_set(interrupter);
}

bool analysis_finish(struct analysis *analysis, enum drawings drawings, GError **error)
{
	struct ordering *ordering = analysis->feed.ordering;
	struct progress *progress = ordering_progress(ordering);
	bt_interrupter *interrupter = progress->data = bt_interrupter_create();
	progress->interrupted = is_set;
	signals_begin_interrupting(interrupter);

	g_autoptr(Report) report = ordering_finish(ordering, error)
					   ? sweep(ordering, analysis->options, drawings, error)
					   : NULL;
	if (report && sweep_conclude(report, error))
		analysis->report = g_steal_pointer(&report);

	progress_hide(progress);
	signals_end_interrupting();
	bt_interrupter_put_ref(interrupter);
	return analysis->report != NULL;
}

void analysis_free(struct analysis *analysis)
{
	g_clear_pointer(&analysis->report, report_free);
	feed_close(&analysis->feed);
	g_free(analysis);
}
