/*
 * A filter may not add to the traces that it reads, so its output is a twin of each: the same name,
 * environment and clocks, and copies of the streams and events that are to pass through. Twins are
 * made when first needed, and the mirror keeps both them and their originals alive.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

struct mirror;

struct mirror *mirror_new(bt_self_message_iterator *self);
void mirror_free(struct mirror *mirror);

/* The results are borrowed. */
bt_trace *mirror_trace(struct mirror *mirror, const bt_trace *trace);
bt_clock_class *mirror_clock(struct mirror *mirror, const bt_clock_class *clock);

/* The stream that a message belongs to; NULL for a message of inactivity. */
const bt_stream *message_stream(const bt_message *message);

/* The time of a message, or of the start of its loss; NULL if it has none. */
const bt_clock_snapshot *message_time(const bt_message *message);

/* The twin of a message that has a stream. The caller owns it. */
bt_message *mirror_message(struct mirror *mirror, const bt_message *message);
