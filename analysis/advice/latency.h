/* The small delays of a piece, measured from the piece itself. */
#pragma once

#include "analysis/advice/model.h"

/* The median of the calls that issue work without waiting; 0 if there are none. */
int64_t typical_issue_ns(const struct piece *piece);

/* Sets the model's latencies, and the lags of the edges that have one. */
void measure_latencies(struct model *model);
