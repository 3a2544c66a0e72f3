/*
 * A stream writer makes the Babeltrace2 messages of one new stream of the re-timing filter: it
 * turns structs into events by their schemas, and groups them into packets that have times.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "plugin/babeltrace2/event_schema.h"

struct stream_writer;

/* Its messages go to the end of `queue`. The clock counts ns from offset_ns. */
struct stream_writer *stream_writer_new(bt_self_message_iterator *self, GQueue *queue,
					bt_trace *trace, bt_clock_class *clock, int64_t offset_ns,
					const char *name);
void stream_writer_free(struct stream_writer *writer);

/* Times are since the epoch and must not go back. The schema must outlive the writer. */
void stream_writer_write(struct stream_writer *writer, int64_t time_ns,
			 const struct event_schema *schema, const void *values);

void stream_writer_end(struct stream_writer *writer, int64_t time_ns);
