/* A live session that is only looked at: it has just the events of a view, and forgets old ones. */
#pragma once

#include "plugin/cli/session/channel.h"

/*
 * Creates and starts it, streaming to `url`. It takes no process until session_admit() if `admits`.
 * After a failure, call session_destroy().
 */
bool view_session_create(const char *name, const char *url, const struct channel_options *channel,
			 bool admits, GError **error);
