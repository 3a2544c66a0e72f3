/* The LTTng session daemon that a recording talks to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Makes sure that liblttng-ctl reaches a daemon, and sets `*started` if that took starting one.
 * As with `lttng create`, a new daemon stays: other recordings may be using it by then.
 *
 * If the user's home cannot hold the daemon's sockets, LTTNG_HOME is set to a private temporary
 * folder, for this process and its children.
 */
bool daemon_reach(bool *started, GError **error);
