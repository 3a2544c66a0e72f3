/*
 * The name and fields of each event in a trace, and where each field goes in struct event.
 * Components read and write events through this one table.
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
};

struct event_schema {
	const char *name;
	const struct field_schema *fields; /* ended by one with no name */
	/* It is written as it happens, so without a start_ns field its own timestamp is the start.
	 */
	bool instant;
};

extern const struct event_schema event_schemas[EVENT_TYPE_COUNT];
