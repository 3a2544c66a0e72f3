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

/*
 * Runs the program to its end, passing signals on, and returns its wait status. Signals must be
 * held. If it cannot be run, the status is a shell's 126 or 127, and the cause has been printed.
 */
int child_run(char *const *argv, char *const *environment, const struct held_signals *held);

/* Says why `program` cannot be run and returns a shell's 126 or 127; 0 if it looks runnable. */
int child_check(const char *program);

/* Dies of the signal in `wait_status`, or else returns its exit status. */
int child_mimic(int wait_status);
