/* Lines up the devices, processes and figures of all runs, whatever their pids and UUIDs. */
#pragma once

#include "analysis/diff/run.h"

/* One figure through all runs. All that it points to is weak. */
struct series {
	const struct figure *any;
	const struct figure *in[]; /* by run; NULL where a run lacks it */
};

/* One device or process through all runs. */
struct lineage {
	enum subject_kind kind;
	const struct subject *first; /* weak */
	GPtrArray *series;	     /* owned; struct series * */
	const struct subject *in[];  /* weak; by run; NULL where a run lacks it */
};

/*
 * Subjects of one identity are paired in order, and then those left over are. Returns
 * `struct lineage *`s, devices first, which the caller owns and the runs must outlive.
 */
GPtrArray *match_runs(const GPtrArray *runs);
