/*
 * Matching of devices, processes and figures across the runs of a comparison, whatever their pids
 * and UUIDs.
 */
#pragma once

#include "analysis/diff/run.h"

/* One figure through all runs. All that it points to is weak. */
struct matched_figure {
	const struct figure *any;
	const struct figure *in[]; /* by run; NULL where a run lacks it */
};

/* One device or process through all runs. */
struct matched_subject {
	enum subject_kind kind;
	const struct subject *first; /* weak */
	GPtrArray *figures;	     /* owned; struct matched_figure * */
	const struct subject *in[];  /* weak; by run; NULL where a run lacks it */
};

/*
 * Subjects of one identity are paired in order, and then those left over are. Returns
 * `struct matched_subject *`s, devices first, which the caller owns and the runs must outlive.
 */
GPtrArray *match_runs(const GPtrArray *runs);
