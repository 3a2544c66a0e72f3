/*
 * The view of `cutide top` for a stored trace. All its records are in order, so nothing is pending
 * or late.
 */
#pragma once

#include "analysis/live/view.h"
#include "analysis/order/ordering.h"

/* Takes all records of a finished ordering. Intervals count from the first activity. */
bool stored_write(struct view *view, struct ordering *ordering, GError **error);
