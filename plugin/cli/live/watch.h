/* A live view of a session of our own, through a relay daemon of our own. Nothing is kept. */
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
 * Watches `program` if it has a first word, else `pid` and those below it, else every traceable
 * process. `params` are those of sink.cutide.report. `wait_status` is the program's, or else tells
 * whether the view failed. Call it before any thread exists.
 */
bool watch_live(const struct watch_options *options, char *const *program, const bt_value *params,
		int *wait_status, GError **error);
