/* Runs every metric over the ordered records that a selection lets through. */
#pragma once

#include "analysis/order/ordering.h"
#include "analysis/report/report.h"

/* Drains an ordering that is finished. The report must be freed before the ordering is. */
struct report *sweep(struct ordering *ordering, struct selection selection, GError **error);
