/*
 * Holds a trace's own events, and gives them back unchanged in the order of their true time. An
 * analysis of them therefore finds just what it finds in the raw trace.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/sort/spill_file.h"
#include "plugin/babeltrace2/event_schema.h"

struct held_event {
	struct event event;
	int64_t time_ns;    /* since the epoch */
	struct extent name; /* private: where its name waits, if not in memory */
	uint32_t origin;
	bool timed; /* else its time is that of its delivery */
};

struct backlog;

struct backlog *backlog_new(size_t memory_bytes);
void backlog_free(struct backlog *backlog);

/* `origin` comes back with the event. */
bool backlog_add(struct backlog *backlog, const struct event *event, int64_t delivered_ns,
		 uint32_t origin, GError **error);

/*
 * Ends adding. The catalog gives the time bases. Times are kept within `span`, unless it is empty,
 * so that neither a definition nor a wrong time stretches a view of the trace.
 */
bool backlog_finish(struct backlog *backlog, struct catalog *catalog, struct span span,
		    GError **error);

/* The next event, valid until the next call; NULL at the end, and with an error on failure. */
const struct held_event *backlog_next(struct backlog *backlog, GError **error);

/* The schema to write it with, in which even an instant has its raw time as a field. */
const struct event_schema *backlog_schema(const struct backlog *backlog, enum event_type type);
