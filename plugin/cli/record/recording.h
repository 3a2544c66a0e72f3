/*
 * A recording: our LTTng session from its creation to its end, with its daemon, relay, watchdog,
 * reserved disk space and notes.
 */
#pragma once

#include "plugin/cli/base/rank.h"
#include "plugin/cli/record/shared_session.h"
#include "plugin/cli/session/daemon.h"
#include "plugin/cli/session/relay.h"
#include "plugin/cli/session/session.h"
#include "plugin/cli/session/watchdog.h"

/* All zero, with a folder, is an ordinary recording. Nothing is owned. */
struct recording_options {
	const char *folder; /* exists; NULL with a URL */
	const char *url;    /* of a relay daemon; a live recording without one starts its own */
	enum session_kind kind;
	struct channel_choice channel;
	char *const *events;	 /* patterns for other providers; may be NULL */
	const struct rank *rank; /* to share the session with the job's other ranks on this host */
	pid_t pid;		 /* unless 0, processes are chosen by pid and not by CUTIDE_RUN */
	const char *duty_cycle;	 /* for the program's environment; may be NULL */
	int64_t duration_ns;	 /* 0 for no limit */
};

struct recording {
	const struct recording_options *options;
	uint64_t run;  /* the CUTIDE_RUN that it records */
	char *name;    /* of the session */
	GArray *notes; /* to be stored with the trace; see notes_add() */
	/* Private. */
	char *folder; /* absolute; for a rank, its host's; NULL with a URL */
	struct watchdog watchdog;
	struct relay relay;
	struct shared_session shared;
	uint64_t subbuffers; /* 0 if another rank made the session */
	int reserve;
	bool disk_was_full;
};

/*
 * Creates and starts the session. If this process dies before recording_end(), even of SIGKILL, a
 * watchdog ends the recording. Call it before any thread exists. `options` must outlive the result.
 */
struct recording *recording_start(const struct recording_options *options, GError **error);

/* Tells the user where a stream goes, and how to take a snapshot or watch live. */
void recording_announce(const struct recording *recording);

/* Whether the trace of a program that we start may lack the starts of its processes. */
bool recording_is_excerpt(const struct recording_options *options);

/* Call this often: it tells the user of a full disk, and then stops a session that blocks. */
void recording_check_disk(struct recording *recording);

/*
 * Writes everything out and frees it. What went wrong is printed, and stored as a note. Notes that
 * cannot be stored are added to `unsaved`. False if events may be unwritten.
 */
bool recording_end(struct recording *recording, GArray *unsaved);
