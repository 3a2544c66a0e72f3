/*
 * A temporary folder that a signal cannot leave behind. While it is open, the ENDING_SIGNALS
 * only make scratch_wait() fail; they end the process once it is closed.
 */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct scratch {
	char *path; /* owned; the caller sets it. NULL if there is no folder to remove */
	sigset_t awaited, before;
};

void scratch_open(struct scratch *scratch);

/* Gives the folder a new name, so that other processes can add nothing more to it. */
bool scratch_withdraw(struct scratch *scratch, GError **error);

/* Removes the folder with all in it. */
void scratch_close(struct scratch *scratch);

/* Until a child ends, or for that long. False if the process is to end. */
bool scratch_wait(const struct scratch *scratch, int milliseconds);

/* A child of fork() calls this to take signals again. */
void scratch_leave(const struct scratch *scratch);
