/*
 * Finds the unit that repeats in a sequence of GPU ops and waits. A unit is known by a token that
 * comes once in it, and by how often it has each token, so the order inside it may vary. The layers
 * of a model repeat too, so a unit must also show a sign of being a step. docs/steps.md has the
 * rules.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/base/span.h"

#define MAX_TOKENS 4096
#define LEAST_DETECTED_STEPS 3

/* A GPU op, a wait, or a call that makes a graph. A sequence of them is in the order of their
 * calls. */
struct issued {
	struct span host, gpu; /* without calls, both are its time on the GPU */
	int64_t bytes;
	uint32_t thread, count;
	uint16_t token;	     /* the same for ops with the same name, device and stack */
	uint8_t type, class; /* of its record */
	bool waits, in_graph, captures;
};

struct sequence {
	const struct issued *ops;
	uint32_t count;
};

struct pattern {
	uint16_t anchor;
	uint32_t offset; /* from a unit's first op to the call of its anchor */
	uint32_t length;
	uint32_t counts[MAX_TOKENS];
};

/* The ops from `first` up to `end`. */
struct repeat {
	uint32_t first, end;
};

/* NULL if nothing repeats as steps do; else the caller frees it. */
struct pattern *pattern_find(struct sequence sequence);

/*
 * The repeats of a pattern, as struct repeat. Unless the sequence is `whole`, one that may go on
 * past its end is left out. The caller owns the array.
 */
GArray *pattern_split(const struct pattern *pattern, struct sequence sequence, bool whole);

/* Whether they are the same unit, if perhaps from another start. */
bool patterns_alike(const struct pattern *a, const struct pattern *b);
