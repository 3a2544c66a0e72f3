/* A process that cleans up after this one, should it die, even of SIGKILL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zero is no guard. */
struct watchdog {
	pid_t pid;
	int socket; /* the guard acts when this closes */
};

/*
 * `clean_up` gets `data` as it is now, and of our descriptors only `kept`, which may be -1. Call
 * this before any thread exists.
 */
bool watchdog_start(struct watchdog *watchdog, void (*clean_up)(void *data), void *data, int kept,
		    GError **error);

void watchdog_stop(struct watchdog *watchdog);
