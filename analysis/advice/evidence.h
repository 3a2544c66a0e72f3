/* What a rule found, summed over pieces in fixed memory. */
#pragma once

#include "analysis/advice/rates.h"

#define LEADER_SLOTS 8

/* Finds the heaviest of many names; exactly so for up to LEADER_SLOTS of them. */
struct leader {
	uint32_t names[LEADER_SLOTS];
	double weights[LEADER_SLOTS];
};

/* All zero is none. */
struct evidence {
	int64_t count, bytes, time_ns;
	int64_t async_count; /* of those, calls that claim to be asynchronous */
	int64_t streams;
	int64_t setup_ns; /* what the fix costs once */
	bool at_most;
	int64_t rates; /* enum rate_source */
	struct leader range, buffer, kernel;
};

void leader_add(struct leader *leader, uint32_t name, int64_t weight);

/* 0 if the heaviest is to have no name. */
uint32_t leader_name(const struct leader *leader);

/* The innermost range of a scope, passing over operators if there is another; 0 for none. */
uint32_t range_of_scope(const struct catalog *catalog, uint32_t scope);

/* Counts one thing that the fix changes, which took `time_ns`. */
void cite(struct evidence *evidence, uint32_t range, int64_t bytes, int64_t time_ns);
void cite_work(struct evidence *evidence, const struct piece *piece, const struct work *work);

static inline struct rate cite_rate(struct evidence *evidence, struct rate rate)
{
	evidence->rates = MAX(evidence->rates, rate.source);
	evidence->at_most |= rate.source >= RATE_NOMINAL;
	return rate;
}

void evidence_merge(struct evidence *evidence, const struct evidence *other);
