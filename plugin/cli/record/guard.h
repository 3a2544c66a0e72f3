/* A process that cleans up after this one, should it die, even of SIGKILL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zero is no guard. */
struct guard {
	pid_t pid;
	int lifeline; /* the guard acts when this closes */
};

/*
 * `clean_up` gets `data` as it is now, and of our descriptors only `kept`, which may be -1. Call
 * this before any thread exists.
 */
bool guard_post(struct guard *guard, void (*clean_up)(void *data), void *data, int kept,
		GError **error);

void guard_dismiss(struct guard *guard);

/*
 * For a new process that is to outlive us: puts it out of reach of signals to our group, and closes
 * all descriptors but `first` and `second` (-1 for none), so that it holds nobody's pipe open.
 */
void guard_detach(int first, int second);
