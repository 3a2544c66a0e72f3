/* An LTTng session that records cutide's events of one run. A daemon must be in reach. */
#pragma once

#include "plugin/cli/buffers.h"

enum level {
	LEVEL_FULL,
	LEVEL_GPU, /* kernels, copies, memsets and annotations; nothing of CUDA's host side */
};

struct session_options {
	const char *folder; /* absolute */
	uint64_t run;	    /* only events of processes with this CUTIDE_RUN are recorded */
	struct buffer_plan buffers;
	bool blocking;
	enum level level;
};

struct session;

/*
 * Creates and starts it. Should this process die before session_end(), even of SIGKILL, a guard
 * process ends the session. Call it before any thread exists.
 */
struct session *session_start(const struct session_options *options, GError **error);

/* Writes out what is still in the buffers, destroys the session and frees it, even on failure. */
bool session_end(struct session *session, GError **error);
