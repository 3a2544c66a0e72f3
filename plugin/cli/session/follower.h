/*
 * A follower: a session of ours that mirrors someone else's, the leader. LTTng adds no channel to a
 * session that has been started, so the follower records beside it, and a background process
 * starts, stops and destroys the follower whenever that happens to the leader.
 */
#pragma once

#include "plugin/cli/session/session.h"

/* Creates the session `name`, and leaves behind the process that makes it follow `leader`. */
bool follower_start(const char *name, const struct session_options *options, const char *leader,
		    GError **error);
