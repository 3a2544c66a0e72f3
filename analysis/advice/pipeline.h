/* How long equal chunks take to pass through upload, kernels and download in some streams. */
#pragma once

#include <stdint.h>

enum stage {
	STAGE_UPLOAD,
	STAGE_COMPUTE,
	STAGE_DOWNLOAD,
	STAGE_COUNT
};

struct pipeline {
	int64_t chunks, streams;
	double chunk_ns[STAGE_COUNT];	    /* with the link to itself */
	double crossing_speed[STAGE_COUNT]; /* above 0: what a stage keeps while both copies run */
	double issue_ns;		    /* the host's time for the calls of one chunk */
};

/* Each stage serves one chunk at a time, and each stream holds one. */
int64_t pipeline_ns(const struct pipeline *pipeline);
