/* Errors of a Babeltrace2 graph: reduces their stack of causes to the one that a user needs. */
#pragma once

#include <glib.h>

#include "analysis/base/error.h"

/*
 * Moves this thread's Babeltrace2 error into `error`, as its root cause. If `component` is not
 * NULL, it gets the name of the deepest component that failed, or NULL; the caller owns that.
 */
void graph_error_take(GError **error, enum cutide_error code, char **component);
