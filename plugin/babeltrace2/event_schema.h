/*
 * The events of tracepoints/events/events.h as tables: the name of each event and field, and where
 * the field goes in struct event. Components read and write events through these.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/order/event.h"

enum field_type {
	FIELD_UNSIGNED, /* uint64_t */
	FIELD_SIGNED,	/* int64_t */
	FIELD_ENUM,	/* uint64_t */
	FIELD_TEXT,	/* const char * */
};

struct field_schema {
	const char *name;
	enum field_type type;
	size_t offset;		   /* in struct event */
	const char *const *labels; /* of an enumeration */
	const char *meaning;	   /* for the manual; may be empty */
};

struct event_schema {
	const char *name;
	const struct field_schema *fields; /* ended by one with no name */
	/* It is written as it happens, so its timestamp is its start. */
	bool instant;
	const char *meaning;
};

extern const struct event_schema event_schemas[EVENT_TYPE_COUNT];
