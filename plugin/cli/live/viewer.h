/* Reads a live LTTng session into sink.cutide.report. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "plugin/cli/read/plugins.h"

/*
 * In this process, until the session ends, `duration_ns` is over (unless 0), or SIGINT, SIGTERM or
 * SIGHUP comes. `params` are the sink's.
 */
bool viewer_show(const char *url, const bt_value *params, int64_t duration_ns, GError **error);

/* One in a process of its own. It takes no signal, and so reads its session to the end. */
struct viewer {
	pid_t pid;
	int socket;
};

/* Call this with signals held, and before any guard is posted, whose lifeline it would keep open.
 */
bool viewer_fork(struct viewer *viewer, const bt_value *params, GError **error);

/* Returns once it will see all that the session records from now on. */
bool viewer_attach(struct viewer *viewer, const char *url, GError **error);

/* Ends one that was never attached. */
void viewer_hang_up(const struct viewer *viewer);

bool viewer_has_ended(const struct viewer *viewer);

/* Waits for it to end. False if it failed, for which it has printed the cause. */
bool viewer_await(struct viewer *viewer);
