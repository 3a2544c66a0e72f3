/* Runs every metric over the ordered records that a selection lets through. */
#pragma once

#include "analysis/metrics/metric.h"
#include "analysis/order/ordering.h"
#include "analysis/report/report.h"

/* Drains an ordering that is finished. The report must be freed before the ordering is. */
struct report *sweep(struct ordering *ordering, struct selection selection, GError **error);

/*
 * The same without report_conclude(), since other hosts may have more to tell. `view` is one more
 * metric, which has no tables and which only some formats need; or NULL.
 */
struct report *sweep_part(struct ordering *ordering, struct selection selection,
			  const struct metric *view, GError **error);
