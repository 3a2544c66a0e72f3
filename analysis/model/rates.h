/* Copy rates for predictions: from the trace, else from a calibration, else the link's nominal. */
#pragma once

#include "analysis/model/segment.h"

/* From the most to the least reliable. Summaries store these numbers. */
enum rate_source {
	RATE_UNNEEDED,
	RATE_TRACE,
	RATE_CALIBRATION,
	RATE_NOMINAL,
	RATE_GUESSED, /* nominal, for a link that the trace does not name */
	RATE_OF_CARD, /* the same, where the trace names the card */
};

struct rate {
	double bytes_per_ns;
	enum rate_source source;
};

/* What the large copies of a trace have shown so far. Free it with g_free(). */
struct rates *rates_new(const struct catalog *catalog);
void rates_learn(struct rates *rates, const struct segment *segment);

/* For GPU_OP_H2D, GPU_OP_D2H or GPU_OP_PREFETCH. */
struct rate rate_of(const struct rates *rates, const struct device *device, enum gpu_op_kind kind,
		    bool pageable);

static inline int64_t transfer_ns(struct rate rate, int64_t bytes)
{
	return (int64_t)MIN((double)bytes / rate.bytes_per_ns + 0.5, 1e15);
}

/* The share of its rate that a copy keeps while another goes the other way; 1 if not calibrated. */
double duplex_speed(const struct device *device, enum gpu_op_kind kind);
