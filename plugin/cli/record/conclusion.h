/* What `cutide record` tells its user, as the recording starts and when it is over. */
#pragma once

#include "plugin/cli/record/recording.h"

/* The reports that stay beside a new trace. */
#define REPORT_TEXT "report.txt"
#define REPORT_JSON "report.json"

struct run_end {
	const char *program;
	pid_t pid;
	bool ended; /* we started it, and saw it end while recording */
	int wait_status;
	GHashTable *survivors; /* processes_with_bridge() at the recording's end, or NULL */
};

/* Adds a note on how the program ended, unless conclusion_print() can see if one is needed. */
void conclusion_add_note(const struct recording_options *options, const struct run_end *end,
			 GArray *notes);

/* Prints and saves the report, or says where the trace is, or why there is none. */
void conclusion_print(const struct recording_options *options, const struct run_end *end);
