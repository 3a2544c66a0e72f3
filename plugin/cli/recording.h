/* One program, traced from its start to its end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "plugin/cli/session.h"

struct recording_options {
	const char *folder;    /* exists; the trace goes in its `ust` */
	uint64_t buffer_bytes; /* for each CPU; 0 chooses */
	bool blocking;
	enum level level;
};

/*
 * Fails only if the program was not started because tracing could not be set up. Trouble after
 * that is printed, and the caller still gets the program's `wait_status`.
 */
bool recording_run(const struct recording_options *options, char *const *argv, int *wait_status,
		   GError **error);
