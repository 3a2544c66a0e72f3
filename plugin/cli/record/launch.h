/* Records a program that we start. */
#pragma once

#include "plugin/cli/record/conclusion.h"

typedef void launch_conclusion(const struct recording_options *options,
			       const struct outcome *outcome);

/*
 * Returns when the program has ended. Fails only if it was not started because tracing could not be
 * set up. Trouble after that is printed, and the caller still gets the program's `wait_status`.
 *
 * `conclude`, which may be NULL, is called once the trace is whole. If that is before the program
 * ends, it runs in a process of its own.
 */
bool launch_run(const struct recording_options *options, char *const *argv,
		launch_conclusion *conclude, int *wait_status, GError **error);
