/* The viewer of `cutide top`: reads a live LTTng session into sink.cutide.report. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "plugin/cli/read/plugins.h"

/*
 * Shows the session from this process, until it ends, `duration_ns` is over (unless 0), or SIGINT,
 * SIGTERM or SIGHUP comes. `params` are the sink's.
 */
bool viewer_show(const char *url, const bt_value *params, int64_t duration_ns, GError **error);

/* A viewer in a child process. Its signals stay blocked, so it reads its session to the end. */
struct viewer {
	pid_t pid;
	int socket;
};

/* Call this during signals_hold(), and before watchdog_start(), whose socket it would keep open. */
bool viewer_fork(struct viewer *viewer, const bt_value *params, GError **error);

/* Gives it its session, and returns once it will see all that is recorded from now on. */
bool viewer_attach(struct viewer *viewer, const char *url, GError **error);

/* Makes a viewer exit if it has not been attached. */
void viewer_hang_up(const struct viewer *viewer);

bool viewer_has_ended(const struct viewer *viewer);

/* Waits for it to end, and returns its wait status. It has printed the cause of a failure. */
int viewer_await(struct viewer *viewer);
