/* Records a process that runs already, and those below it. Never signals or stops them. */
#pragma once

#include "plugin/cli/record/recording.h"

/*
 * Checks that it can be traced, and turns to the daemon that it would. Returns its name, which the
 * caller owns.
 */
char *attach_check(pid_t pid, GError **error);

/*
 * Records `options->pid` until the duration is over, it ends, or a signal asks us to end. Returns
 * those that ran on, as processes_with_bridge() does, or NULL on an error.
 */
GHashTable *attach_and_record(const struct recording_options *options, GError **error);
