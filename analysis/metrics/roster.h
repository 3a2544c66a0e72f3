/* The roster of a job: which of the ranks that its size promises are in the trace. */
#pragma once

#include "analysis/base/units.h"
#include "analysis/table/report.h"

struct roster {
	int64_t size;		  /* 0 unless the processes agree on it */
	int64_t present, missing; /* both 0 without a size */
	/* As "rank 0" or "ranks 0-3, 5"; a long list is cut. */
	struct quantity present_text, missing_text;
	struct quantity shortfall; /* as "rank 1 missing" */
};

struct roster roster_of(const struct catalog *catalog);

/*
 * People often trace one rank of a job, or one host. With more than half of the ranks they meant to
 * have them all, so the others are a loss.
 */
static inline bool roster_has_holes(const struct roster *roster)
{
	return roster->missing > 0 && roster->present > roster->missing;
}

/* The note on a roster that has missing ranks. It lasts as long as the report. */
const char *roster_note(const struct roster *roster, struct report *report);

/* The number of a process's rank, or -1 if it has none that is a number. */
int64_t rank_number(const struct process *process);
