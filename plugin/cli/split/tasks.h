/*
 * Coordination of the tasks that mpirun or srun started on several hosts, without an MPI library.
 * They use files in a hidden folder among the traces, the one place that all can surely reach:
 *
 *   task-N   a heartbeat, which grows while task N lives; no clocks are compared
 *   start-0  all tasks have arrived, so none is still searching the traces' folder
 *   done-N   the summaries of task N are complete
 *
 * Task 0 renames the folder when all are done. Any task removes it when it fails.
 */
#pragma once

#include "plugin/cli/base/rank.h"
#include "plugin/cli/base/scratch.h"

struct tasks {
	struct rank rank;
	int64_t timeout_ns; /* how long another task may give no sign of life */
	/* Private. */
	struct scratch *scratch;
	int64_t heartbeat_us;
};

/*
 * Makes the scratch folder at or beside `place`, and returns once all tasks have arrived there.
 * `command` must be the same in all. Here and below, a signal leaves `error` unset.
 */
bool tasks_start(struct tasks *tasks, struct scratch *scratch, const char *place,
		 const char *command, GError **error);

/* Call it often while working, with a struct tasks. It fails if another task has failed. */
bool tasks_heartbeat(void *data, GError **error);

/* Returns once all tasks are done. Only task 0 keeps the folder, under a new name. */
bool tasks_finish(struct tasks *tasks, GError **error);
