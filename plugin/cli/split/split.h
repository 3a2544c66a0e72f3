/* A report that several jobs make together: each summarises some traces, and one merges them. */
#pragma once

#include "analysis/summary/merger.h"
#include "plugin/babeltrace2/report_settings.h"
#include "plugin/cli/read/inputs.h"
#include "plugin/cli/split/tasks.h"

/* All are weak. */
struct split {
	const struct inputs *inputs;
	const struct report_settings *settings;
	unsigned jobs; /* on this machine; 0 for the default */
	/* NULL unless a launcher's tasks work together. Only the first then writes the report. */
	struct tasks *tasks;
	const char *const *operands;
};

enum split_result {
	SPLIT_DONE,
	SPLIT_FAILED,	/* `error` stays unset if a job has printed it */
	SPLIT_DECLINED, /* it takes one pass over all traces, which is left to the caller */
};

enum split_result split_report(const struct split *split, GError **error);

/* Finishes the merger, and writes its report. */
bool split_write(struct merger *merger, const struct report_settings *settings, GError **error);
