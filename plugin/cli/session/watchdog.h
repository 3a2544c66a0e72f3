/* A watchdog: a child process that cleans up after this one if it dies, even of SIGKILL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zero is no watchdog. */
struct watchdog {
	pid_t pid;
	int socket; /* our end; the watchdog acts when it closes */
};

/*
 * The watchdog calls `clean_up` with a copy of `data` as it is now. Of our descriptors it has only
 * `kept`, which may be -1. Call this before any thread exists.
 */
bool watchdog_start(struct watchdog *watchdog, void (*clean_up)(void *data), void *data, int kept,
		    GError **error);

/* Ends it without the clean-up. */
void watchdog_stop(struct watchdog *watchdog);
