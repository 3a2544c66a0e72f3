/*
 * Re-times a trace in two passes over its messages. The first takes our events and sorts them. The
 * second merges three things by time: the other events and the losses, as they come; our events,
 * at their true times; and the events of timeline_schema.h, which are made from ours.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

struct retimer;

/* The messages that it makes go to the end of `queue`, whose owner then owns them. */
struct retimer *retimer_new(bt_self_message_iterator *self, GQueue *queue, size_t memory_bytes);
void retimer_free(struct retimer *retimer);

/* The first pass. */
bool retimer_read(struct retimer *retimer, const bt_message *message, GError **error);
bool retimer_sort(struct retimer *retimer, GError **error);

/* False if the first pass met nothing that the second would keep. */
bool retimer_needs_second_pass(const struct retimer *retimer);

/*
 * The second pass, a few messages at a time. False if something earlier had to come first, so that
 * the same message must be offered again, and on failure. A null message stands for the end.
 */
bool retimer_offer(struct retimer *retimer, const bt_message *message, GError **error);
