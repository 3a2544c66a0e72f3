/*
 * A filter that drops the events before a time. Unlike filter.utils.trimmer it can be read twice,
 * which re-timing needs.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

/* Adds one with a port on each side. `begin_ns` counts from the epoch. NULL on failure. */
const bt_component_filter *trim_add(bt_graph *graph, const char *name, int64_t begin_ns);
