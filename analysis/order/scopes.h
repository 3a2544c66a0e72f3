/*
 * A scope is a set of ranges that were open together, as a path from the outermost to the
 * innermost. Each path is stored once and known by its index; 0 is the empty one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tracepoints/events/enums.h"

#define MAX_SCOPES 500000

struct scope {
	uint32_t parent;
	uint32_t name; /* of the innermost range */
	uint32_t kind; /* its enum range_kind */
};

struct scopes;

struct scopes *scopes_new(void);
void scopes_free(struct scopes *scopes);

/*
 * The scope of a range inside `parent`. A path holds each name and kind once, despite recursion:
 * an operator where it is innermost, and any other range where it is outermost. Once there are
 * MAX_SCOPES, `parent` stands in for any new one.
 */
uint32_t scopes_enter(struct scopes *scopes, uint32_t parent, uint32_t name, enum range_kind kind);

uint32_t scopes_count(const struct scopes *scopes);
struct scope scopes_get(const struct scopes *scopes, uint32_t index);
bool scopes_contain(const struct scopes *scopes, uint32_t index, uint32_t name);
