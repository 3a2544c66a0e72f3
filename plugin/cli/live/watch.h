/*
 * `cutide top` on running programs: creates a live session and a private relay daemon, and shows
 * the session with a viewer. No trace is kept.
 */
#pragma once

#include <sys/types.h>

#include "plugin/cli/read/plugins.h"
#include "plugin/cli/session/channel.h"

struct watch_options {
	struct channel_choice channel;
	pid_t pid;		/* 0 for none */
	const char *duty_cycle; /* for the program's environment; may be NULL */
	int64_t duration_ns;	/* 0 for no limit */
};

/*
 * Watches `program` unless that is empty, else `pid` and its descendants, else every traceable
 * process. `params` are those of sink.cutide.report. `wait_status` is the program's, or else tells
 * whether the view failed. Call it before any thread exists.
 */
bool watch_live(const struct watch_options *options, char *const *program, const bt_value *params,
		int *wait_status, GError **error);
