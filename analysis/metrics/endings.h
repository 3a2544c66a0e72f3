/* The table `ending`: how the trace of each process ends, and how much of its run it covers. */
#pragma once

#include "analysis/table/report.h"

#define HOW_EXIT "exit"
#define HOW_SIGNAL "signal"
#define HOW_EXEC "exec"
#define HOW_CUT_OFF "cut-off"
#define HOW_EXCERPT "excerpt"

/* One of those; NULL if a notice explains the end. It needs only that all events have been added.
 */
const char *how_it_ended(const struct process *process);

struct ending_row {
	struct row row;
	const char *how;
	int64_t exit_status, signal, device_resets, gpu_error;
	const char *failed_call, *suspect;
	int64_t windows, untraced_ns, lost_work;
};

extern const struct table_def ending_table;

/* How it falls short of a whole run, in a few words for the verdict; NULL if it does not. */
const char *ending_shortfall(const struct ending_row *ending);

/* Whether tracing was off for some of its run. */
bool ending_is_excerpt(const struct ending_row *ending);
