/*
 * The length of a run's steps, estimated for a comparison. A step that is an outlier, by the rule
 * of the report, is a stall. Stalls at the very start are warm-up, and a single later one is a
 * stray delay, so both are left out. Stalls that recur are part of what the program costs.
 */
#pragma once

#include <glib.h>

#include "analysis/diff/noise.h"

struct step_sample {
	double time_ns;
	double gpu_ns; /* NaN if it was not traced */
};

struct estimate {
	double mean_ns;
	double count; /* of the steps that it is the mean of */
	struct spread spread;
};

struct step_times {
	struct estimate all;	 /* with the stalls that recur */
	struct estimate typical; /* without any stall */
	struct estimate gpu;	 /* the GPU time of the typical steps */
};

/* `steps` holds struct step_sample: at least one, in order and without a gap. */
struct step_times step_times_of(const GArray *steps);
