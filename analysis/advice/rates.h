/* The rates that predictions need: from the trace, else from a calibration, else nominal. */
#pragma once

#include "analysis/advice/piece.h"

/* From the strongest to the weakest. */
enum rate_source {
	RATE_UNNEEDED,
	RATE_TRACE,
	RATE_CALIBRATION,
	RATE_NOMINAL,
	RATE_GUESSED, /* nominal, for a link that the trace does not name */
};

struct rate {
	double bytes_per_ns;
	enum rate_source source;
};

/* What the large copies of a trace have shown so far. */
struct rates;

struct rates *rates_new(const struct catalog *catalog);
void rates_free(struct rates *rates);
void rates_learn(struct rates *rates, const struct piece *piece);

/* For WORK_UPLOAD, WORK_DOWNLOAD or WORK_PREFETCH. */
struct rate rate_of(const struct rates *rates, const struct device *device, enum work_kind kind,
		    bool pageable);

static inline int64_t transfer_ns(struct rate rate, int64_t bytes)
{
	return (int64_t)MIN((double)bytes / rate.bytes_per_ns + 0.5, 1e15);
}

/* The share of its rate that a copy keeps while another goes the other way; 1 if not calibrated. */
double crossing_speed(const struct device *device, enum work_kind kind);
