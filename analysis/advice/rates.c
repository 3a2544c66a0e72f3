#include "analysis/advice/rates.h"

/* In a smaller copy, the fixed cost hides the rate. */
#define LARGE_COPY_BYTES (4 << 20)
/* PCIe 5 with 16 lanes. Too fast for most links, so what rests on it is an upper bound. */
#define GUESSED_BYTES_PER_NS 63.0
/* Keeps a damaged calibration from stopping a copy altogether. */
#define LEAST_CROSSING_SPEED 0.1

enum route {
	PINNED_UP,
	PINNED_DOWN,
	PAGEABLE_UP,
	PAGEABLE_DOWN,
	PREFETCH,
	ROUTE_COUNT
};

struct rates {
	struct {
		double bytes, time_ns;
	} routes[ROUTE_COUNT]; /* one such struct for each device */
};

struct rates *rates_new(const struct catalog *catalog)
{
	return g_new0(struct rates, catalog->devices->len);
}

void rates_free(struct rates *rates)
{
	g_free(rates);
}

static enum route route_of(enum work_kind kind, bool pageable)
{
	if (kind == WORK_PREFETCH)
		return PREFETCH;
	return (pageable ? PAGEABLE_UP : PINNED_UP) + (kind == WORK_DOWNLOAD);
}

/* A prefetch's records leave out the time that the driver takes to map its pages. */
void rates_learn(struct rates *rates, const struct piece *piece)
{
	for (uint32_t i = 0; i < piece->work_count; i++) {
		const struct work *work = &piece->works[i];
		if (work->bytes < LARGE_COPY_BYTES || !(work->pinned || work->pageable))
			continue;
		enum route route = route_of(work->kind, work->pageable);
		struct rates *device = &rates[piece->lanes[work->lane].device];
		device->routes[route].bytes += (double)work->bytes;
		device->routes[route].time_ns += (double)span_ns(work->time);
	}
}

struct rate rate_of(const struct rates *rates, const struct device *device, enum work_kind kind,
		    bool pageable)
{
	static const enum calibration calibrated[] = {
		[PINNED_UP] = CALIBRATION_PINNED_H2D,
		[PINNED_DOWN] = CALIBRATION_PINNED_D2H,
		[PAGEABLE_UP] = CALIBRATION_PAGEABLE_H2D,
		[PAGEABLE_DOWN] = CALIBRATION_PAGEABLE_D2H,
		[PREFETCH] = CALIBRATION_PREFETCH,
	};
	enum route route = route_of(kind, pageable);
	const struct rates *seen = &rates[device->index];
	if (seen->routes[route].time_ns > 0)
		return (struct rate){ seen->routes[route].bytes / seen->routes[route].time_ns,
				      RATE_TRACE };
	if (device->calibration[calibrated[route]] > 0)
		return (struct rate){ (double)device->calibration[calibrated[route]] / 1e9,
				      RATE_CALIBRATION };
	if (device->link_bytes_per_s > 0)
		return (struct rate){ (double)device->link_bytes_per_s / 1e9, RATE_NOMINAL };
	return (struct rate){ GUESSED_BYTES_PER_NS, RATE_GUESSED };
}

double crossing_speed(const struct device *device, enum work_kind kind)
{
	const uint64_t *rates = device->calibration;
	double up = (double)rates[CALIBRATION_PINNED_H2D],
	       down = (double)rates[CALIBRATION_PINNED_D2H];
	double both = (double)rates[CALIBRATION_BOTH_WAYS];
	double both_up = (double)rates[CALIBRATION_BOTH_WAYS_H2D];
	if (up == 0 || down == 0 || both == 0)
		return 1;
	double speed = both / (up + down);
	if (both_up > 0)
		speed = kind == WORK_UPLOAD ? both_up / up : (both - both_up) / down;
	return CLAMP(speed, LEAST_CROSSING_SPEED, 1);
}
