#include "analysis/diff/step_times.h"

#include "analysis/metrics/steps.h"

/* So many stalls, evenly spaced through the run, are taken to be the program's own doing. */
#define MIN_PERIODIC_STALLS 3
/* Warm-up is at most so many steps, or so large a part of a longer run. */
#define WARM_UP_STEPS 5
#define WARM_UP_DIVISOR 10

/* A running mean and sum of squared deviations, by Welford's method. */
struct moments {
	double count, mean, squares;
};

static void add_value(struct moments *moments, double value)
{
	double deviation = value - moments->mean;
	moments->mean += deviation / ++moments->count;
	moments->squares += deviation * (value - moments->mean);
}

/* Adds the part that some values have in the variance of a mean over `all` values. */
static void add_spread(struct spread *spread, struct moments part, double all)
{
	if (part.count > 1)
		spread_add(spread, part.squares / (part.count - 1) * part.count / (all * all),
			   part.count - 1);
}

static struct estimate estimate_of(struct moments moments)
{
	struct estimate estimate = { moments.mean, moments.count };
	add_spread(&estimate.spread, moments, moments.count);
	return estimate;
}

static double stall_above_ns(const struct step_sample *steps, guint count)
{
	struct distribution times = { 0 };
	for (guint i = 0; i < count; i++)
		distribution_add(&times, rounded(steps[i].time_ns));
	double above_ns = step_outlier_above_ns(&times);
	distribution_clear(&times);
	return above_ns;
}

/* Whether every Nth step is a stall, from `first` to the end, and no other is. */
static bool stalls_are_periodic(const struct step_sample *steps, guint first, guint count,
				double above_ns)
{
	guint stalls = 0, earliest = 0, latest = 0, period = 0;
	for (guint i = first; i < count; i++) {
		if (steps[i].time_ns <= above_ns)
			continue;
		if (stalls++ == 0)
			earliest = i;
		else if (stalls == 2)
			period = i - latest;
		else if (i - latest != period)
			return false;
		latest = i;
	}
	return stalls >= MIN_PERIODIC_STALLS && earliest - first < period &&
	       count - latest <= period;
}

struct step_times step_times_of(const GArray *samples)
{
	const struct step_sample *steps = &g_array_index(samples, struct step_sample, 0);
	double above_ns = stall_above_ns(steps, samples->len);
	guint first = 0, most = MAX(WARM_UP_STEPS, samples->len / WARM_UP_DIVISOR);
	while (first < most && steps[first].time_ns > above_ns)
		first++;

	struct moments all = { 0 }, typical = { 0 }, stalls = { 0 }, gpu = { 0 };
	for (guint i = first; i < samples->len; i++) {
		bool stall = steps[i].time_ns > above_ns;
		add_value(&all, steps[i].time_ns);
		add_value(stall ? &stalls : &typical, steps[i].time_ns);
		if (!stall)
			add_value(&gpu, steps[i].gpu_ns);
	}
	struct step_times times = { estimate_of(stalls.count > 1 ? all : typical),
				    estimate_of(typical), estimate_of(gpu) };

	/* The number of such stalls is no matter of chance, so only their lengths add noise. */
	if (stalls_are_periodic(steps, first, samples->len, above_ns)) {
		times.all.spread = (struct spread){ 0 };
		add_spread(&times.all.spread, typical, all.count);
		add_spread(&times.all.spread, stalls, all.count);
	}
	return times;
}
