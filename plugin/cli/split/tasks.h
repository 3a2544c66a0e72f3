/*
 * Lets the tasks that a launcher started on several hosts work together with no library of MPI.
 * They meet in a hidden folder among the traces, which is the one place that all can surely reach.
 *
 *   task-N   grows while task N lives, so that none waits for ever, and no clocks are compared
 *   start-0  all have come, and so none still searches the traces' folder
 *   done-N   the summaries of task N are whole
 *
 * The first task takes the folder away when all are done; any task does when it fails.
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
 * Returns once all tasks have come to the scratch folder, which it makes at or beside `place`.
 * `command` must be the same in all. Here and below, a signal leaves `error` unset.
 */
bool tasks_start(struct tasks *tasks, struct scratch *scratch, const char *place,
		 const char *command, GError **error);

/* To be called often while working. Takes a struct tasks, and fails if another task has. */
bool tasks_heartbeat(void *data, GError **error);

/* Returns once all tasks are done. The first keeps the folder, under a new name; the others none.
 */
bool tasks_finish(struct tasks *tasks, GError **error);
