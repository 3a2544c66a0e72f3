/* What `cutide record` tells its user, as the recording starts and when it is over. */
#pragma once

#include "plugin/cli/record/recording.h"

/* The reports that stay beside a new trace. */
#define REPORT_TEXT "report.txt"
#define REPORT_JSON "report.json"

struct outcome {
	const char *program;
	pid_t pid;
	bool ended; /* we started it, and saw it end while recording */
	int wait_status;
	GHashTable *survivors; /* processes_with_bridge() at the recording's end, or NULL */
};

/* Says how to take a snapshot or watch live, where that applies. */
void outcome_announce(const struct recording_options *options, const struct recording *recording);

/* Adds a note on how the program ended, unless outcome_tell() can see if one is needed. */
void outcome_note(const struct recording_options *options, const struct outcome *outcome,
		  GArray *notes);

/* Prints and saves the report, or says where the trace is, or why there is none. */
void outcome_tell(const struct recording_options *options, const struct outcome *outcome);
