#include "analysis/sweep.h"

#include "analysis/selector.h"

#define METRIC(name) &name##_metric,
const struct metric *const all_metrics[] = {
#include "analysis/metrics/list.h"
	NULL
};
#undef METRIC

#define METRIC_COUNT (G_N_ELEMENTS(all_metrics) - 1)

struct report *sweep(struct ordering *ordering, struct selection selection, GError **error)
{
	return sweep_with_view(ordering, selection, NULL, error);
}

struct report *sweep_with_view(struct ordering *ordering, struct selection selection,
			       const struct metric *view, GError **error)
{
	struct report *report = sweep_part(ordering, selection, view, error);
	if (report && !report_conclude(report, error))
		g_clear_pointer(&report, report_free);
	return report;
}

struct report *sweep_part(struct ordering *ordering, struct selection selection,
			  const struct metric *view, GError **error)
{
	struct catalog *catalog = ordering_catalog(ordering);
	if (selection.origin_ns)
		catalog->first_activity_ns = selection.origin_ns;
	struct selector *selector = selector_new(catalog, selection);
	void *states[METRIC_COUNT];
	unsigned types[METRIC_COUNT];
	for (size_t i = 0; i < METRIC_COUNT; i++) {
		states[i] = all_metrics[i]->create ? all_metrics[i]->create(catalog) : NULL;
		types[i] = all_metrics[i]->types;
	}
	void *view_state = view ? view->create(catalog) : NULL;

	GError *failure = NULL;
	for (const struct record *record; (record = ordering_next(ordering, &failure));) {
		struct sample sample;
		if (!selector_take(selector, record, &sample))
			continue;
		for (size_t i = 0; i < METRIC_COUNT; i++)
			if (record_is(record, types[i]))
				all_metrics[i]->add(states[i], &sample);
		if (view && record_is(record, view->types))
			view->add(view_state, &sample);
	}

	struct report *report = report_new(catalog, selection);
	for (size_t i = 0; i < METRIC_COUNT; i++) {
		if (all_metrics[i]->finish)
			all_metrics[i]->finish(states[i], report);
		if (all_metrics[i]->destroy)
			all_metrics[i]->destroy(states[i]);
	}
	if (view) {
		view->finish(view_state, report);
		view->destroy(view_state);
	}
	selector_finish(selector, report);
	if (failure) {
		g_propagate_error(error, failure);
		g_clear_pointer(&report, report_free);
	}
	return report;
}
