/*
 * Child processes: starting them, waiting for them, and saying how they ended. A `status` is a wait
 * status, as waitpid() gives it.
 */
#pragma once

#include <glib.h>
#include <sys/wait.h>

#include "plugin/cli/base/signals.h"

enum child_flags {
	CHILD_RESTORES_SIGNALS = 1, /* it calls signals_restore() */
	CHILD_DIES_WITH_PARENT = 2,
};

/* Returns, and sets errno, as fork() does. Call it before any thread exists. */
pid_t child_fork(enum child_flags flags, GError **error);

/* The same, and gives each process its end of a packet socket that connects the two. */
pid_t child_fork_connected(enum child_flags flags, int *socket, GError **error);

/*
 * Prepares a new child to outlive us: it leaves our process group, so that the group's signals miss
 * it, and closes all descriptors but the two given (-1 for none), so that it holds no pipe open.
 */
void child_detach(int kept, int also_kept);

/* Reaps the child if it has ended, and does not wait. `status` may be NULL. */
bool child_has_ended(pid_t pid, int *status);

/* Waits for the child to end, and returns its status; -1 if it is not our child. */
int child_wait(pid_t pid);

/* Sends SIGKILL first. */
int child_kill(pid_t pid);

/* The signal that killed it, or 0 if it exited. */
int child_signal(int status);

/* That signal in words, such as "Killed"; NULL if it exited. */
const char *child_signal_text(int status);

/* Such as "exited with status 3" or "died of SIGKILL (Killed)". The caller owns it. */
char *child_describe_end(int status);

/* Ends this process as the child ended: dies of its signal, or else returns its exit status. */
int child_propagate_end(int status);
