/* Suggestions for a name that matched nothing. */
#pragma once

#include <glib.h>

/*
 * The few of `names` that some part of is most like `wanted`, whose wildcards are ignored. They are
 * quoted, printable and joined by commas. Ties keep their order, and `wanted` itself is left out.
 * NULL if there are none; else the caller frees it.
 */
char *near_names(const char *wanted, const GPtrArray *names);
