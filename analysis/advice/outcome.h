/* What the replays of a process add up to, and how that becomes the report's rows. */
#pragma once

#include "analysis/advice/rules.h"
#include "analysis/table/report.h"

/* Advice that saves less than this share of the time is left out. */
#define WORTHWHILE_PERCENT 2

struct outcome {
	int64_t measured_ns, replayed_ns, best_case_ns, parts_ns[PART_COUNT];
	int64_t warm_up_ns; /* idle or loading code before kernels run for the first time */
	int64_t steady_from_ns, steady_works; /* when the last of that ends, and what follows */
	int64_t works, works_without_call;
	int64_t combined_saving_ns, saving_ns[RULE_COUNT];
	int64_t gapless_saving_ns; /* combined, without the rules that read gaps */
	struct evidence evidence[RULE_COUNT];
};

/* Whether a selected range that holds so many works left out a good part of the launches. */
bool other_threads_matter(const struct report *report, int64_t works);

/* Takes an outcome for each of the catalog's processes, or NULL for one that has none. */
void report_outcomes(struct report *report, struct outcome *const *outcomes);
