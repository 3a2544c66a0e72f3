/* A report split over jobs or tasks: each summarises some traces, and one process merges them. */
#pragma once

#include "analysis/summary/merger.h"
#include "plugin/babeltrace2/report_settings.h"
#include "plugin/cli/read/inputs.h"
#include "plugin/cli/split/tasks.h"

/* All pointers are weak. */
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
	SPLIT_DECLINED, /* the traces cannot be split, so the caller must read them in one pass */
};

enum split_result split_report(const struct split *split, GError **error);

/* Finishes the merger, and writes its report. */
bool split_write(struct merger *merger, const struct report_settings *settings, GError **error);
