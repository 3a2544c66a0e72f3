/*
 * The registry in the folder of a job. Each rank that records there has an entry, so a report can
 * tell which ranks should be in the trace. It consists of empty folders, which any file system
 * makes atomically: .job-ID/size-RANKS, .job-ID/RANK/HOST, and .job-ID/RANK/.OUTCOME if that is not
 * the usual one.
 */
#pragma once

#include <glib.h>

#include "plugin/cli/base/rank.h"

enum rank_outcome {
	RANK_TRACED,
	RANK_UNTRACED,	  /* it failed before it used CUDA, or used it untraced */
	RANK_WITHOUT_GPU, /* it ended well, and never used CUDA */
	RANK_ABSENT,	  /* the trace of its host is not among the inputs */
	RANK_OUTCOME_COUNT,
};

/*
 * Enters a rank. `first`: the folder was empty, so the registry may be made. Returns 0 or an errno,
 * which is EEXIST if the folder is another job's, or has that rank.
 */
int job_registry_enter(const char *folder, const struct rank *rank, bool first);

void job_registry_set_outcome(const char *folder, const struct rank *rank,
			      enum rank_outcome outcome);

bool job_registry_recognise(const char *path);

/* Whether some of the job's ranks have no entry: they never started, or recorded elsewhere. */
bool job_registry_lacks_ranks(const char *registry);

/*
 * The ranks with that outcome, as guint in order, which the caller owns. `traces` are the paths of
 * all traces that are being read.
 */
GArray *job_registry_ranks(const char *registry, enum rank_outcome outcome,
			   const GPtrArray *traces);
