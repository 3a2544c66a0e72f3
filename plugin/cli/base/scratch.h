/*
 * A temporary folder that a signal cannot leave behind. While it is open, termination signals are
 * deferred (see signals.h): they make signals_sleep() fail, and end the process once it is closed.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* How the name of the folder begins that a launcher's tasks share, among the traces. */
#define TASKS_FOLDER_PREFIX ".cutide-tasks-"

struct scratch {
	char *path; /* owned; the caller sets it. NULL if there is no folder to remove */
};

void scratch_open(struct scratch *scratch);

/* Gives the folder a random new name, so that other processes can add nothing more to it. */
bool scratch_rename(struct scratch *scratch, GError **error);

/* Removes the folder with all that is in it. */
void scratch_close(struct scratch *scratch);
