/* The conclusion of `cutide record`: notes on the program's end, the report, and last messages. */
#pragma once

#include "plugin/cli/record/census.h"
#include "plugin/cli/record/recording.h"

/* The reports that stay beside a new trace. */
#define REPORT_TEXT "report.txt"
#define REPORT_JSON "report.json"

/* The state of the run when its recording ended. */
struct run_end {
	const char *program;
	pid_t pid;
	bool ended;	/* we started it, and saw it end while recording */
	bool unwritten; /* a warning has said that events may not have reached the trace */
	int wait_status;
	GHashTable *survivors;	     /* processes_with_bridge() at the recording's end, or NULL */
	const struct census *census; /* NULL unless we started it */
	const GArray *unsaved;	     /* the notes that could not be stored with the trace */
};

/*
 * Adds a note on how the program ended. Where the trace may say so itself, that is left to
 * conclusion_print(), which reads the trace first.
 */
void conclusion_add_note(const struct recording_options *options, const struct run_end *end,
			 GArray *notes);

/* Prints and saves the report, or says where the trace is, or why there is none. */
void conclusion_print(const struct recording_options *options, const struct run_end *end);
