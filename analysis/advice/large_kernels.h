/* The finding for a run whose time is in a few large kernels, which no rule looks into. */
#pragma once

#include "analysis/advice/prediction.h"

void report_large_kernels(struct report *report, const struct prediction *total);
