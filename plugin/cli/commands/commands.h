/* The commands of `cutide`. Each is defined in NAME.c in this folder, and listed in main.c. */
#pragma once

#include "plugin/cli/base/options.h"

enum {
	EXIT_USAGE = 2
};

extern const struct command command_doctor;
extern const struct command command_record;
extern const struct command command_env;
extern const struct command command_enable;
extern const struct command command_report;
extern const struct command command_merge;
extern const struct command command_timeline;
extern const struct command command_export;
extern const struct command command_diff;
extern const struct command command_calibrate;
extern const struct command command_top;
