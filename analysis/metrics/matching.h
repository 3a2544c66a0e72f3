/*
 * Matching: finds which collectives in the logs of different ranks are the same one. A collective
 * ends on all of its ranks together, so it is shortest on the rank that joined last. That much of
 * it moved data, and the rest, on every other rank, was waiting.
 */
#pragma once

#include "analysis/metrics/rank_logs.h"

/* A rank, as rank_logs.h means it. All pointers are weak. */
struct rank {
	const struct process *process;
	const struct device *device;
	const struct log_row *logs; /* its own, which are adjacent */
	guint log_count;
	const char *name; /* for a sentence, as "rank 3" */
	int64_t span_ns;
	int64_t collectives, kept, matched; /* matching_run() sets these */
};

/* The collectives of one communicator and kind that are in the logs of all of its ranks. */
struct group {
	enum collective_kind kind;
	int64_t declared_size; /* how many ranks it has, in the trace or not; 0 if unknown */
	guint size, count;     /* its ranks, and its matched collectives */
	guint *ranks;	       /* their indexes */
	struct logged *logged; /* by rank, and then by collective; as is the next */
	int64_t *waits_ns;
};

/* Returns the groups (struct group) of two ranks or more that have a match. The caller owns it. */
GArray *matching_run(struct rank *ranks, guint count);

static inline const struct logged *group_logged(const struct group *group, guint member,
						guint collective)
{
	return &group->logged[(size_t)member * group->count + collective];
}

static inline int64_t group_wait_ns(const struct group *group, guint member, guint collective)
{
	return group->waits_ns[(size_t)member * group->count + collective];
}
