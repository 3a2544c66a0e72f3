/* `cutide record -- PROGRAM`: starts a program and records it. */
#pragma once

#include "plugin/cli/record/conclusion.h"

typedef void launch_callback(const struct recording_options *options, const struct run_end *end);

/*
 * Returns when the program has ended. Fails only if it was not started because tracing could not be
 * set up. Trouble after that is printed, and the caller still gets the program's `wait_status`.
 *
 * `conclude`, which may be NULL, is called once the trace is whole. If that is before the program
 * ends, it runs in a process of its own.
 */
bool launch_and_record(const struct recording_options *options, char *const *argv,
		       launch_callback *conclude, int *wait_status, GError **error);
