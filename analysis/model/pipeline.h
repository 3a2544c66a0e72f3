/* A simulated pipeline: equal chunks pass through an H2D copy, kernels and a D2H copy. */
#pragma once

#include <stdint.h>

enum stage {
	STAGE_H2D,
	STAGE_COMPUTE,
	STAGE_D2H,
	STAGE_COUNT
};

struct pipeline {
	int64_t chunks, streams;
	double chunk_ns[STAGE_COUNT];	  /* at full speed */
	double duplex_speed[STAGE_COUNT]; /* the share of that, above 0, while both copies run */
	double issue_ns;		  /* the host's time for the calls of one chunk */
};

/* The time for all chunks. Each stage serves one chunk at a time, and each stream holds one. */
int64_t pipeline_ns(const struct pipeline *pipeline);
