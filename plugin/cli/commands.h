/* The commands of `cutide`. Each is defined in command_NAME.c and listed in main.c. */
#pragma once

#include "analysis/base/error.h"

enum {
	EXIT_USAGE = 2
};

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	const char *summary;  /* one line */
	const char *examples; /* indented lines */

	/*
	 * argv[0] is the command's name. Returns the exit status. If it sets `error`, main() prints
	 * that and takes the status from its code.
	 */
	int (*run)(int argc, char **argv, GError **error);
};

extern const struct command command_doctor;
extern const struct command command_record;
extern const struct command command_env;
extern const struct command command_enable;
extern const struct command command_report;
extern const struct command command_merge;
extern const struct command command_timeline;
extern const struct command command_diff;
extern const struct command command_calibrate;
extern const struct command command_top;
