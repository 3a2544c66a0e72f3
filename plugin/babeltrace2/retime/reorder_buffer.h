/*
 * The reorder buffer takes cutide's events in the order that they were delivered, and gives them
 * back in the order of their true times. The events are unchanged, so an analysis of the re-timed
 * trace finds just what it finds in the raw one.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/sort/spill_file.h"
#include "plugin/babeltrace2/event_schema.h"

struct buffered_event {
	struct event event;
	int64_t time_ns;    /* since the epoch */
	struct extent name; /* private: its name in the spill file, if not in memory */
	uint32_t origin;
	bool timed; /* if false, time_ns is when it was delivered */
};

struct reorder_buffer;

struct reorder_buffer *reorder_buffer_new(size_t memory_bytes);
void reorder_buffer_free(struct reorder_buffer *buffer);

/* `origin` is the caller's own tag, and comes back with the event. */
bool reorder_buffer_add(struct reorder_buffer *buffer, const struct event *event,
			int64_t delivered_ns, uint32_t origin, GError **error);

/*
 * Call it after the last add. The catalog gives each process's time base. Times are clamped to
 * `span`, unless it is empty, so that neither a definition nor a wrong time stretches a viewer's
 * time axis.
 */
bool reorder_buffer_finish(struct reorder_buffer *buffer, struct catalog *catalog, struct span span,
			   GError **error);

/* The next event, valid until the next call. NULL at the end, or on failure with an error. */
const struct buffered_event *reorder_buffer_next(struct reorder_buffer *buffer, GError **error);

/* The schema to write an event with. It gives an instant a field for its raw time, too. */
const struct event_schema *reorder_buffer_schema(const struct reorder_buffer *buffer,
						 enum event_type type);
