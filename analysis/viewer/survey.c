#include "analysis/viewer/survey.h"

#include "analysis/base/error.h"
#include "analysis/metrics/selector.h"
#include "analysis/metrics/step_finder.h"

struct surveyor {
	struct selector *selector;
	struct step_finder *finder;
	struct span selected;
};

static void look_at(void *data, const struct record *record)
{
	struct surveyor *surveyor = data;
	struct sample sample = { record, record->time, true };
	if (record_is(record, STEP_FINDER_TYPES))
		step_finder_add(surveyor->finder, &sample);
	if (!record->untimed && selector_take(surveyor->selector, record, &sample))
		surveyor->selected =
			(struct span){ MIN(surveyor->selected.start_ns, sample.time.start_ns),
				       MAX(surveyor->selected.end_ns, sample.time.end_ns) };
}

static void name_loops(struct survey *survey, const struct step_finder *finder,
		       const struct catalog *catalog)
{
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct step_loop *loop = step_finder_choose(finder, i, NULL);
		g_ptr_array_add(survey->loops, loop ? g_strdup(loop->name) : NULL);
		if (!loop || survey->example_number)
			continue;
		const struct step *step = &g_array_index(loop->steps, struct step, loop->first / 2);
		survey->example_number = step->number;
		survey->example = (struct span){ step->time.start_ns,
						 MAX(step->time.end_ns, step->work.busy.until_ns) };
	}
}

struct survey *survey_new(struct ordering *ordering, struct selection selection, bool with_steps,
			  GError **error)
{
	const struct catalog *catalog = ordering_catalog(ordering);
	g_autoptr(Survey) survey = g_new(struct survey, 1);
	*survey = (struct survey){ { 0, INT64_MAX }, g_ptr_array_new_with_free_func(g_free) };
	struct surveyor surveyor = { selector_new(catalog, selection),
				     step_finder_new(catalog),
				     { INT64_MAX, 0 } };
	const char *missing = selector_missing(surveyor.selector);
	bool partial = selection_is_partial(selection);
	bool needed = partial || (with_steps && (catalog->record_types & RECORD_BIT(RECORD_RANGE)));
	bool done = missing ? FAIL(error, "%s", missing)
			    : !needed || ordering_preview(ordering, look_at, &surveyor, error);
	name_loops(survey, surveyor.finder, catalog);
	step_finder_free(surveyor.finder);
	selector_free(surveyor.selector);
	if (done && partial) {
		survey->window = surveyor.selected;
		done = span_ns(survey->window) > 0 ||
		       FAIL(error,
			    "nothing that takes time lies in that part of the trace; `from` and "
			    "`to` count from the first kernel, copy or memset");
	}
	return done ? g_steal_pointer(&survey) : NULL;
}

void survey_free(struct survey *survey)
{
	g_ptr_array_unref(survey->loops);
	g_free(survey);
}
