#include "analysis/sweep.h"

#include "analysis/selector.h"

#define METRIC(name) &name##_metric,
const struct metric *const all_metrics[] = {
#include "analysis/metrics/list.h"
	NULL
};
#undef METRIC

#define METRIC_COUNT (G_N_ELEMENTS(all_metrics) - 1)

struct taker {
	void (*add)(void *state, const struct sample *sample);
	void *state;
};

struct sweeper {
	/* By type of record: the metrics that take it, a view, and an empty end. */
	struct taker takers[RECORD_RANGE_BEGIN][METRIC_COUNT + 2];
	struct pair_cache cache;
};

/* Returns its new state. */
static void *enlist(struct sweeper *sweeper, const struct metric *metric,
		    const struct catalog *catalog)
{
	void *state = metric->create ? metric->create(catalog) : NULL;
	if (metric->needs && !(metric->needs & catalog->record_types))
		return state;
	for (size_t type = 0; type < G_N_ELEMENTS(sweeper->takers); type++) {
		struct taker *taker = sweeper->takers[type];
		while (taker->add)
			taker++;
		if (metric->types & RECORD_BIT(type))
			*taker = (struct taker){ metric->add, state };
	}
	return state;
}

static void drain(struct sweeper *sweeper, struct ordering *ordering, struct selector *selector,
		  GError **error)
{
	for (const struct record *record; (record = ordering_next(ordering, error));) {
		struct sample sample;
		if (!selector_take(selector, record, &sample))
			continue;
		sample.cache = &sweeper->cache;
		for (const struct taker *taker = sweeper->takers[record->type]; taker->add; taker++)
			taker->add(taker->state, &sample);
	}
}

struct report *sweep(struct ordering *ordering, struct selection selection, GError **error)
{
	struct report *report = sweep_part(ordering, selection, NULL, error);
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
	struct sweeper sweeper = { 0 };
	void *states[METRIC_COUNT];
	for (size_t i = 0; i < METRIC_COUNT; i++)
		states[i] = enlist(&sweeper, all_metrics[i], catalog);
	void *view_state = view ? enlist(&sweeper, view, catalog) : NULL;
	GError *failure = NULL;
	drain(&sweeper, ordering, selector, &failure);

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
