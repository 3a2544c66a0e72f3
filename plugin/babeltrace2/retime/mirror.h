/*
 * A mirror makes the re-timing filter's output copies of its input traces, since a Babeltrace2
 * filter may not add streams to a trace that it reads. A copy has the same name, environment and
 * clocks, and the streams and events that pass through unchanged. Each object is copied when first
 * needed, and the mirror holds a reference to both it and its original.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

struct mirror;

struct mirror *mirror_new(bt_self_message_iterator *self);
void mirror_free(struct mirror *mirror);

/* These return the copy, borrowed. */
bt_trace *mirror_trace(struct mirror *mirror, const bt_trace *trace);
bt_clock_class *mirror_clock(struct mirror *mirror, const bt_clock_class *clock);

/* The stream that a message belongs to; NULL for a message of inactivity. */
const bt_stream *message_stream(const bt_message *message);

/* The time of a message (for discarded events or packets, the start); NULL if it has none. */
const bt_clock_snapshot *message_time(const bt_message *message);

/*
 * Copies a message that has a stream. The caller owns the result, which is NULL for a loss that has
 * been counted already; see discards.h.
 */
bt_message *mirror_message(struct mirror *mirror, const bt_message *message);
