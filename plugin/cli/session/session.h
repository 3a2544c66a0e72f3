/* LTTng sessions, by name. A daemon must be in reach. */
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
	struct channel_options channel; /* its `ring` and `timed` follow from the kind */
	char *const *events;		/* patterns for other providers; may be NULL */
	bool admits;			/* records only the processes that session_admit() names */
};

/* Leaves it stopped. After a failure, call session_destroy(). */
bool session_create(const char *name, const struct session_options *options, GError **error);

bool session_start(const char *name, GError **error);

/* Other processes never learn of the session, so it costs them nothing. */
bool session_admit(const char *name, pid_t pid, GError **error);
void session_dismiss(const char *name, pid_t pid);

struct session_state {
	enum session_kind kind;
	bool running;
	uint64_t created; /* in seconds; tells it from a later one of its name */
	char output[PATH_MAX];
};

/* False if there is none of that name, or no daemon. */
bool session_find(const char *name, struct session_state *state);
bool session_exists(const char *name);

/* Writes the ring of a snapshot session to a new folder of its output. */
bool session_snapshot(const char *name, GError **error);

/* Writes out what is still in the buffers first. */
bool session_destroy(const char *name, GError **error);
