/*
 * LTTng adds no channel to a session that has been started. So a session of ours runs beside that
 * one instead, and a process of ours stops, starts and destroys it when the other is.
 */
#pragma once

#include "plugin/cli/session/session.h"

/* Creates the session `name`, and leaves behind the process that makes it follow `leader`. */
bool follower_start(const char *name, const struct session_options *options, const char *leader,
		    GError **error);
