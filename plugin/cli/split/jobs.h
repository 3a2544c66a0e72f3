/* Jobs: child processes that each summarise one shard, as a Babeltrace2 graph uses one thread. */
#pragma once

#include "plugin/babeltrace2/report_settings.h"
#include "plugin/cli/base/scratch.h"
#include "plugin/cli/split/shards.h"

/* All pointers are weak. */
struct jobs {
	const struct inputs *inputs;
	const struct shards *shards;
	const struct report_settings *settings; /* for the selection, and the memory of all jobs */
	unsigned count;
	const struct scratch *scratch; /* where the summaries go */
	/* Called several times a second, if set. It returns false to give up. */
	bool (*tick)(void *data, GError **error);
	void *data;
};

/*
 * Summarises each of the shards (struct shard) that has no summary yet, and stops at the first that
 * fails. A job prints its own error; `error` then stays unset, as it does after a signal.
 */
bool jobs_summarise(const struct jobs *jobs, const GArray *shards, GError **error);
