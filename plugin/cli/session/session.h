/*
 * LTTng recording sessions, each known by its name. A session daemon must run; see daemon.h. Each
 * function has a deadline; see request.h.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "plugin/cli/session/channel.h"

enum session_kind {
	SESSION_PLAIN,
	SESSION_SNAPSHOT, /* keeps a ring, and writes it only when asked */
	SESSION_LIVE,	  /* can be read from its relay daemon while it runs */
};

struct session_options {
	enum session_kind kind;
	const char *url;    /* of a relay daemon, which a live session must have; or NULL */
	const char *folder; /* absolute; the output if there is no URL */
	struct channel_options channel; /* its `ring` and `flushed_often` follow from the kind */
	char *const *events;		/* patterns for other providers; may be NULL */
	bool tracks_pids; /* records only the processes that session_track_tree() names */
};

/* Creates it without starting it. After a failure, call session_destroy(). */
bool session_create(const char *name, const struct session_options *options, GError **error);

bool session_start(const char *name, const struct session_options *options, GError **error);

/* Stops it if it runs, and does not wait for its buffers. */
void session_stop(const char *name);

/* Writes out all that a running session has, with its metadata. It pauses meanwhile. */
bool session_flush(const char *name, GError **error);

/*
 * Makes the session record `root` and its descendants. Other processes never learn of the session,
 * so it costs them nothing. Call it again and again with the same `tracked`, a set of pids that
 * starts empty, to add new children.
 */
bool session_track_tree(const char *name, pid_t root, GHashTable *tracked, GError **error);

struct session_state {
	enum session_kind kind;
	bool running;
	uint64_t created; /* in seconds; tells it from a later session of that name */
	char output[PATH_MAX];
};

/* False if there is none of that name, or no daemon. */
bool session_find(const char *name, struct session_state *state, GError **error);
bool session_exists(const char *name);

/* Writes the ring of a snapshot session to a new folder of its output. */
bool session_snapshot(const char *name, GError **error);

/* Stops the session, waits until its buffers are written out, and destroys it. */
bool session_destroy(const char *name, GError **error);
