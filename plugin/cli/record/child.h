/* Runs the traced program so that neither it nor our caller can tell that cutide is in between. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

/* How signals were set before we held them, which is how the program must find them. */
struct held_signals {
	sigset_t mask;
	sighandler_t on_child_exit;
};

/* Between these two calls no signal that can be passed on ends this process. */
void child_hold_signals(struct held_signals *held);
void child_release_signals(const struct held_signals *held);

/* The held signal that asks this process to end, or 0. */
int child_request_to_end(const struct held_signals *held);

struct child {
	pid_t pid;
	int wait_status; /* once it has ended */
};

/*
 * Signals must be held. False if there is no process to wait for. If the program cannot be run,
 * its status is a shell's 126 or 127, and the cause is printed.
 */
bool child_start(struct child *child, char *const *argv, char *const *environment,
		 const struct held_signals *held);

/* Passes signals on until it ends, which gives true, or until that g_get_monotonic_time(). */
bool child_wait(struct child *child, gint64 until_us);

/* Such as "exited with status 3". The caller owns it. */
char *child_describe_end(int wait_status);

/* Says why `program` cannot be run and returns a shell's 126 or 127; 0 if it looks runnable. */
int child_check(const char *program);

/* Dies of the signal in `wait_status`, or else returns its exit status. */
int child_mimic(int wait_status);
