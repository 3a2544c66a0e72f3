#pragma once

#include "analysis/table/report.h"

struct ending_row {
	struct row row;
	const char *how;
	int64_t exit_status, signal, device_resets, gpu_error;
	const char *failed_call, *suspect;
	int64_t windows, untraced_ns;
};

extern const struct table_def ending_table;

/* How it falls short of a whole run, in a few words for the verdict; NULL if it does not. */
const char *ending_shortfall(const struct ending_row *ending);

/* Whether tracing was off for some of its run. */
bool ending_is_excerpt(const struct ending_row *ending);
