/* `cutide record --pid`: records a running process and its descendants. It never signals them. */
#pragma once

#include "plugin/cli/record/recording.h"

/*
 * Checks that the process can be traced, and sets LTTNG_HOME so that we use the same session daemon
 * as it does. Returns its name, which the caller owns.
 */
char *attach_check(pid_t pid, GError **error);

/*
 * Records `options->pid` until the duration is over, it ends, or a signal asks us to exit. Returns
 * the processes that are still running, as processes_with_bridge() does; NULL on an error.
 * `unsaved` is as for recording_end().
 */
GHashTable *attach_and_record(const struct recording_options *options, GArray *unsaved,
			      GError **error);
