/*
 * A survey: what the tracks must know before their first event, and only a pass over all records
 * tells. That is which ranges are steps, where the detected steps are, and from when to when a
 * selection reaches.
 */
#pragma once

#include "analysis/order/ordering.h"
#include "analysis/table/report.h"

struct detected_step {
	struct span time;
	int64_t number;
	uint32_t process;
};

typedef struct survey {
	/* A selected range gives the time from its first start until its last work has ended. */
	struct span window;
	GPtrArray *loops; /* by process: the name of the loop of its steps, or NULL; owned */
	GArray *detected; /* struct detected_step: those that a report lists */
	/* A step from the middle of a loop, until its work has ended. Its number is 0 for none. */
	struct span example;
	int64_t example_number;
} Survey;

static inline bool selection_is_partial(struct selection selection)
{
	return selection.range || selection_has_window(selection);
}

/* It takes no record from the finished ordering. Fails if nothing is selected. */
struct survey *survey_new(struct ordering *ordering, struct selection selection, bool with_steps,
			  GError **error);
void survey_free(struct survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
