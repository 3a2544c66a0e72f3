/* Finds whether a program's work is too small to repay the GPU. */
#pragma once

#include "analysis/metrics/metric.h"

/* The work is too small if getting it to the GPU and back takes this many times as long. */
#define TOO_SMALL_FACTOR 10
#define TOO_SMALL_FINDING "too-small-for-gpu"

/* Adds the finding if the trace shows it. */
void weigh_work(struct report *report);
