/* A stream that the filter writes itself, from tables of fields, in packets that have times. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "plugin/babeltrace2/event_schema.h"

struct outlet;

/* Its messages go to the end of `queue`. The clock counts ns from offset_ns. */
struct outlet *outlet_new(bt_self_message_iterator *self, GQueue *queue, bt_trace *trace,
			  bt_clock_class *clock, int64_t offset_ns, const char *name);
void outlet_free(struct outlet *outlet);

/* Times are since the epoch and never go back. The schema must outlive the outlet. */
void outlet_write(struct outlet *outlet, int64_t time_ns, const struct event_schema *schema,
		  const void *values);

void outlet_end(struct outlet *outlet, int64_t time_ns);
