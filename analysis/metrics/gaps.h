/* The gaps in a device's work, and what the host was doing in them. */
#pragma once

#include "analysis/metrics/metric.h"

struct gap_row {
	struct row row;
	int64_t start_ns, duration_ns; /* until the metric finishes, the start is since the epoch */
	const char *host;
	double host_percent;
	const char *range;
};

/* It hears of each traced gap that lasts `least_ns` or more, which it may raise. */
struct gap_listener {
	void (*hear)(void *data, const struct gap_row *gap);
	void *data;
	int64_t least_ns;
	/* And of each that has more of a cause than any before it on its device. */
	void (*hear_most)(void *data, uint32_t device, const char *cause, struct span gap);
};

extern const struct metric gaps_metric;

/* `state` is one of that metric, and the listener must outlive it. */
void gaps_listen(void *state, const struct gap_listener *listener);
