/*
 * The members of a PyTorch profiler trace that we read, and their values. Keys come in any order,
 * and one key has different types in different kinds of event, so a value is stored as it comes and
 * checked only when it is used.
 */
#pragma once

#include "analysis/base/json_stream.h"

/* The objects and arrays that we enter. */
enum place {
	PLACE_NONE,
	PLACE_ROOT,
	PLACE_JOB,
	PLACE_WARNINGS,
	PLACE_DEVICES,
	PLACE_DEVICE,
	PLACE_EVENTS,
	PLACE_EVENT,
	PLACE_ARGS,
	PLACE_GRID,
	PLACE_BLOCK,
	PLACE_COUNT
};

/* Those of one place are adjacent. */
enum field {
	FIELD_NONE,
	ROOT_EVENTS,
	ROOT_DEVICES,
	ROOT_OLD_DEVICES,
	ROOT_JOB,
	ROOT_BASE,
	ROOT_VERSION,
	ROOT_HOST,
	ROOT_WARNINGS,
	JOB_RANK,
	DEVICE_ID,
	DEVICE_NAME,
	DEVICE_MEMORY,
	DEVICE_MAJOR,
	DEVICE_MINOR,
	DEVICE_MULTIPROCESSORS,
	ENTRY_PHASE,
	ENTRY_CATEGORY,
	ENTRY_NAME,
	ENTRY_PID,
	ENTRY_TID,
	ENTRY_START,
	ENTRY_DURATION,
	ENTRY_ARGS,
	ARG_CORRELATION,
	ARG_DEVICE,
	ARG_STREAM,
	ARG_BYTES,
	ARG_FROM_DEVICE,
	ARG_TO_DEVICE,
	ARG_REGISTERS,
	ARG_SHARED_BYTES,
	ARG_GRID,
	ARG_BLOCK,
	ARG_GRAPH,
	ARG_GRAPH_NODE,
	ARG_WAITED_STREAM,
	ARG_WAITED_EVENT,
	ARG_WAITED_CORRELATION,
	ARG_NAME,
	GRID_X,
	GRID_Y,
	GRID_Z,
	BLOCK_X,
	BLOCK_Y,
	BLOCK_Z,
	FIELD_COUNT
};

struct value {
	enum json_token type;
	const char *flaw; /* of a number that is no 64-bit integer */
	int64_t number;	  /* a time is in ns */
	GString *text;
};

struct fields {
	uint64_t present; /* a bit for each field; null counts as absent */
	struct value values[FIELD_COUNT];
	char *complaint;			     /* about the first bad value that was used */
	uint8_t by_hash[PLACE_COUNT][UINT8_MAX + 1]; /* enum field, by open addressing */
};

void fields_init(struct fields *fields);
void fields_release(struct fields *fields);

/* FIELD_NONE for a key that we don't read. */
enum field field_by_key(const struct fields *fields, enum place place, const char *key,
			size_t length);

/* The place that the field's value is, if it is of that type; else PLACE_NONE. */
enum place field_place(enum field field, enum json_token type);

void fields_store(struct fields *fields, enum field field, enum json_token type, const char *text,
		  size_t length);

/* Makes `first` to `last` absent. */
static inline void fields_forget(struct fields *fields, enum field first, enum field last)
{
	fields->present &= ~((UINT64_C(2) << last) - (UINT64_C(1) << first));
}

static inline bool fields_have(const struct fields *fields, enum field field)
{
	return fields->present >> field & 1;
}

/* Says that a field is bad, unless there is a complaint already. */
void fields_complain(struct fields *fields, enum field field, const char *problem);

/* Whether the field is there with that type. It complains of another type, as do the next three. */
bool fields_check(struct fields *fields, enum field field, enum json_token type);

/* An absent number is 0, and an absent text is empty. */
int64_t fields_signed(struct fields *fields, enum field field);
uint64_t fields_unsigned(struct fields *fields, enum field field, int64_t most);
const GString *fields_text(struct fields *fields, enum field field);
