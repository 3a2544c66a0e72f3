/*
 * One event of a trace, from any source: the input of the analysis. Its members are the fields that
 * tracepoints/events/events.h lists, 64 bits wide so that one table can read and write them all. A
 * field that the event or the trace lacks is 0 or NULL. Strings are borrowed, and may hold any
 * bytes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tracepoints/events/events.h"

#define EVENT_CONSTANT(constant, writer, name, fields, meaning) EVENT_##constant,
enum event_type {
	EVENTS(EVENT_CONSTANT) EVENT_TYPE_COUNT
};

#define WIDE_MEMBER(name, form, type, meaning) WIDE_##form name;
#define WIDE_NUMBER uint64_t
#define WIDE_SIGNED int64_t
#define WIDE_HEX uint64_t
#define WIDE_ENUM uint64_t
#define WIDE_TEXT const char *

/* clang-format off */
#define WIDE_MEMBERS(fields) struct { fields(WIDE_MEMBER) }

struct event {
	enum event_type type;
	bool from_lttng;	 /* whose sessions take only the events that were enabled */
	int64_t clock_offset_ns; /* turns the trace's raw times into times since the epoch */

	uint64_t process, thread, correlation, device, stream, graph, graph_node, batch;
	uint64_t name_id, stack_id, bytes, count;

	/* Fields that mean the same for the analysis share a member. */
	union { uint64_t start_ns, time_ns; };
	uint64_t end_ns; /* with both 0, it has no times */
	union { uint64_t kind, cause, side; };
	union { const char *name, *text, *reason; };

	union {
		WIDE_MEMBERS(KERNEL_FIELDS);
		WIDE_MEMBERS(COPY_FIELDS);
		WIDE_MEMBERS(CALL_FIELDS);
		WIDE_MEMBERS(ADDRESSES_FIELDS);
		WIDE_MEMBERS(CONTENT_FIELDS);
		WIDE_MEMBERS(SYNC_FIELDS);
		WIDE_MEMBERS(ALLOCATION_FIELDS);
		WIDE_MEMBERS(PROCESS_FIELDS);
		WIDE_MEMBERS(DEVICE_FIELDS);
		WIDE_MEMBERS(CALIBRATION_FIELDS);
		WIDE_MEMBERS(STREAM_FIELDS);
		WIDE_MEMBERS(STACK_FIELDS);
		WIDE_MEMBERS(GRAPH_NODE_FIELDS);
		WIDE_MEMBERS(TIME_BASE_FIELDS);
		WIDE_MEMBERS(CYCLE_FIELDS);
		WIDE_MEMBERS(PROCESS_END_FIELDS);
		WIDE_MEMBERS(WATERMARK_FIELDS);
		WIDE_MEMBERS(RANGE_EDGE_FIELDS);
		WIDE_MEMBERS(COLLECTIVE_FIELDS);
		WIDE_MEMBERS(SPIN_FIELDS);
	};
};
/* clang-format on */
