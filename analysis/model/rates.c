#include "analysis/model/rates.h"

#include "analysis/model/host_link.h"

/* In a smaller copy, the fixed cost hides the rate. */
#define LARGE_COPY_BYTES (4 << 20)
/* Keeps a damaged calibration from stopping a copy altogether. */
#define MIN_DUPLEX_SPEED 0.1

/* An array by device, each with sums under the calibration that measures the same rate. */
struct rates {
	double bytes[CALIBRATION_COUNT], time_ns[CALIBRATION_COUNT];
	double card_bytes_per_ns;
};

struct rates *rates_new(const struct catalog *catalog)
{
	struct rates *rates = g_new0(struct rates, catalog->devices->len);
	for (guint i = 0; i < catalog->devices->len; i++)
		rates[i].card_bytes_per_ns = fastest_link_bytes_per_ns(catalog_device(catalog, i));
	return rates;
}

static enum calibration calibration_of(enum gpu_op_kind kind, bool pageable)
{
	if (kind == GPU_OP_PREFETCH)
		return CALIBRATION_PREFETCH;
	if (kind == GPU_OP_D2H)
		return pageable ? CALIBRATION_PAGEABLE_D2H : CALIBRATION_PINNED_D2H;
	return pageable ? CALIBRATION_PAGEABLE_H2D : CALIBRATION_PINNED_H2D;
}

/* Prefetches are left out, since their records omit the time that mapping the pages takes. */
void rates_learn(struct rates *rates, const struct segment *segment)
{
	for (uint32_t i = 0; i < segment->gpu_op_count; i++) {
		const struct gpu_op *op = &segment->gpu_ops[i];
		if (op->bytes < LARGE_COPY_BYTES || !(op->pinned || op->pageable))
			continue;
		struct rates *sums = &rates[segment->streams[op->stream].device];
		sums->bytes[calibration_of(op->kind, op->pageable)] += (double)op->bytes;
		sums->time_ns[calibration_of(op->kind, op->pageable)] += (double)span_ns(op->time);
	}
}

struct rate rate_of(const struct rates *rates, const struct device *device, enum gpu_op_kind kind,
		    bool pageable)
{
	enum calibration which = calibration_of(kind, pageable);
	const struct rates *sums = &rates[device->index];
	if (sums->time_ns[which] > 0)
		return (struct rate){ sums->bytes[which] / sums->time_ns[which], RATE_TRACE };
	if (device->calibration[which] > 0)
		return (struct rate){ (double)device->calibration[which] / 1e9, RATE_CALIBRATION };
	if (device->link_bytes_per_s > 0)
		return (struct rate){ (double)device->link_bytes_per_s / 1e9, RATE_NOMINAL };
	if (sums->card_bytes_per_ns > 0)
		return (struct rate){ sums->card_bytes_per_ns, RATE_OF_CARD };
	return (struct rate){ PCIE_5_BYTES_PER_NS, RATE_GUESSED };
}

double duplex_speed(const struct device *device, enum gpu_op_kind kind)
{
	double h2d = (double)device->calibration[CALIBRATION_PINNED_H2D];
	double d2h = (double)device->calibration[CALIBRATION_PINNED_D2H];
	double both = (double)device->calibration[CALIBRATION_BOTH_WAYS];
	double both_h2d = (double)device->calibration[CALIBRATION_BOTH_WAYS_H2D];
	if (h2d == 0 || d2h == 0 || both == 0)
		return 1;
	double speed = both / (h2d + d2h);
	if (both_h2d > 0)
		speed = kind == GPU_OP_H2D ? both_h2d / h2d : (both - both_h2d) / d2h;
	return CLAMP(speed, MIN_DUPLEX_SPEED, 1);
}
