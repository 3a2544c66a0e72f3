/*
 * The retimer puts cutide's events at their true times, in two passes over a trace's messages. The
 * first collects and sorts cutide's events. The second merges three things by time: other
 * providers' events and loss messages, in input order; cutide's events; and the events for viewers
 * (timeline_schema.h), which are derived from those.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

#include "analysis/table/report.h"

struct retimer_settings {
	struct analysis_options options; /* a selection leaves out cutide's own events */
	int64_t memory_bytes;
	bool verbose; /* says on standard error where the GPU's work begins */
};

struct retimer;

/*
 * Its messages go to the end of `queue`, whose owner then owns them. No `error` below may be NULL.
 * The settings must outlive it.
 */
struct retimer *retimer_new(bt_self_message_iterator *self, GQueue *queue,
			    const struct retimer_settings *settings);
void retimer_free(struct retimer *retimer);

/* The first pass: read each message, then sort. */
bool retimer_read(struct retimer *retimer, const bt_message *message, GError **error);
bool retimer_sort(struct retimer *retimer, GError **error);

/* False if the input has no message that the second pass would copy. */
bool retimer_needs_second_pass(const struct retimer *retimer);

/*
 * The second pass. True once it has dealt with `message`; NULL stands for the end of the input.
 * False if it queued an earlier event instead, or failed doing so: unless there is an error, pass
 * the same message again.
 */
bool retimer_merge(struct retimer *retimer, const bt_message *message, GError **error);
