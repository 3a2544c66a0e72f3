/*
 * The JSON members of a PyTorch profiler (Kineto) trace that the importer reads, and a store for
 * their current values. Keys come in any order, and one key has different types in different kinds
 * of entry, so a value is stored as it comes and checked only when it is used.
 */
#pragma once

#include "analysis/base/json_stream.h"

/* The JSON objects and arrays whose content is read. */
enum container {
	CONTAINER_NONE,
	CONTAINER_ROOT,
	CONTAINER_JOB,
	CONTAINER_WARNINGS,
	CONTAINER_DEVICES,
	CONTAINER_DEVICE,
	CONTAINER_EVENTS,
	CONTAINER_EVENT,
	CONTAINER_ARGS,
	CONTAINER_GRID,
	CONTAINER_BLOCK,
	CONTAINER_INPUT_TYPES,
	CONTAINER_INPUT_SHAPES,
	CONTAINER_INPUT_SHAPE,
	CONTAINER_COUNT
};

/* X(field, key, the container that it opens or its unit). A container's fields are adjacent. */
/* clang-format off */
#define KINETO_FIELDS(X) \
	X(ROOT_EVENTS, "traceEvents", ARRAY(CONTAINER_EVENTS)) \
	X(ROOT_DEVICES, "deviceProperties", ARRAY(CONTAINER_DEVICES)) \
	X(ROOT_OLD_DEVICES, "computeProperties", ARRAY(CONTAINER_DEVICES)) \
	X(ROOT_JOB, "distributedInfo", OBJECT(CONTAINER_JOB)) \
	X(ROOT_BASE, "baseTimeNanoseconds") \
	X(ROOT_VERSION, "schemaVersion") \
	X(ROOT_HOST, "host_name") \
	X(ROOT_WARNINGS, "WARNING", ARRAY(CONTAINER_WARNINGS)) \
	X(JOB_RANK, "rank") \
	X(JOB_SIZE, "world_size") \
	X(DEVICE_ID, "id") \
	X(DEVICE_NAME, "name") \
	X(DEVICE_MEMORY, "totalGlobalMem") \
	X(DEVICE_MAJOR, "computeMajor") \
	X(DEVICE_MINOR, "computeMinor") \
	X(DEVICE_MULTIPROCESSORS, "numSms") \
	X(ENTRY_PHASE, "ph") \
	X(ENTRY_CATEGORY, "cat") \
	X(ENTRY_NAME, "name") \
	X(ENTRY_PID, "pid") \
	X(ENTRY_TID, "tid") \
	X(ENTRY_START, "ts", MICROSECONDS) \
	X(ENTRY_DURATION, "dur", MICROSECONDS) \
	X(ENTRY_ARGS, "args", OBJECT(CONTAINER_ARGS)) \
	X(ARG_CORRELATION, "correlation") \
	X(ARG_DEVICE, "device") \
	X(ARG_STREAM, "stream") \
	X(ARG_BYTES, "bytes") \
	X(ARG_FROM_DEVICE, "fromDevice") \
	X(ARG_IN_DEVICE, "inDevice") \
	X(ARG_TO_DEVICE, "toDevice") \
	X(ARG_REGISTERS, "registers per thread") \
	X(ARG_SHARED_BYTES, "shared memory") \
	X(ARG_GRID, "grid", ARRAY(CONTAINER_GRID)) \
	X(ARG_BLOCK, "block", ARRAY(CONTAINER_BLOCK)) \
	X(ARG_GRAPH, "graph id") \
	X(ARG_GRAPH_NODE, "graph node id") \
	X(ARG_WAITED_STREAM, "wait_on_stream") \
	X(ARG_WAITED_EVENT, "wait_on_cuda_event_id") \
	X(ARG_WAITED_CORRELATION, "wait_on_cuda_event_record_corr_id") \
	X(ARG_NAME, "name") \
	X(ARG_COLLECTIVE, "Collective name") \
	X(ARG_INPUTS, "In msg nelems") \
	X(ARG_OUTPUTS, "Out msg nelems") \
	X(ARG_TYPE, "dtype") \
	X(ARG_GROUP_SIZE, "Group size") \
	X(ARG_GROUP_NAME, "Process Group Name") \
	X(ARG_GROUP_RANKS, "Process Group Ranks") \
	X(ARG_SEQUENCE, "Seq") \
	X(ARG_INPUT_TYPES, "Input type", ARRAY(CONTAINER_INPUT_TYPES)) \
	X(ARG_INPUT_SHAPES, "Input Dims", ARRAY(CONTAINER_INPUT_SHAPES)) \
	X(GRID_X, "grid[0]") \
	X(GRID_Y, "grid[1]") \
	X(GRID_Z, "grid[2]") \
	X(INPUT_TYPE, "Input type[0]") \
	X(INPUT_ELEMENTS, "Input Dims[0]") \
	X(BLOCK_X, "block[0]") \
	X(BLOCK_Y, "block[1]") \
	X(BLOCK_Z, "block[2]")
#define FIELD_ENUMERATOR(field, ...) field,
enum field { FIELD_NONE, KINETO_FIELDS(FIELD_ENUMERATOR) FIELD_COUNT };
/* clang-format on */

struct value {
	enum json_token type;
	const char *problem; /* why the number is not a 64-bit integer, or NULL */
	int64_t number;	     /* a time is in ns */
	GString *text;
};

struct fields {
	uint64_t present; /* a bit for each field; null counts as absent */
	struct value values[FIELD_COUNT];
	char *error;					 /* describes the first bad value used */
	uint8_t by_hash[CONTAINER_COUNT][UINT8_MAX + 1]; /* hash tables of enum field */
};

void fields_init(struct fields *fields);
void fields_release(struct fields *fields);

/* FIELD_NONE for a key that we don't read. */
enum field field_by_key(const struct fields *fields, enum container container, const char *key,
			size_t length);

/* The container that the field's value opens; CONTAINER_NONE if none, or if `type` is wrong. */
enum container field_container(enum field field, enum json_token type);

void fields_store(struct fields *fields, enum field field, enum json_token type, const char *text,
		  size_t length);

/* Multiplies a number that starts as 1 by a factor. It is 0 for good after one that is no size. */
void fields_multiply(struct fields *fields, enum field field, enum json_token type,
		     const char *text, size_t length);

/* Makes `first` to `last` absent. */
static inline void fields_clear(struct fields *fields, enum field first, enum field last)
{
	fields->present &= ~((UINT64_C(2) << last) - (UINT64_C(1) << first));
}

static inline bool fields_have(const struct fields *fields, enum field field)
{
	return fields->present >> field & 1;
}

/* Sets fields->error, unless it is set already. */
void fields_fail(struct fields *fields, enum field field, const char *problem);

/* Whether the field is present with that type. Another type sets fields->error. */
bool fields_check(struct fields *fields, enum field field, enum json_token type);

/* These check the type too. An absent number is 0, and an absent text is empty. */
int64_t fields_signed(struct fields *fields, enum field field);
uint64_t fields_unsigned(struct fields *fields, enum field field, int64_t max);
const GString *fields_text(struct fields *fields, enum field field);
