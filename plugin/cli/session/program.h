/*
 * The traced program, as our child process. Neither it nor our caller can tell that cutide is in
 * between: it gets our signals and our caller's signal settings. Use it during signals_hold().
 */
#pragma once

#include "plugin/cli/base/child.h"

struct program {
	pid_t pid;
	int wait_status; /* once it has ended */
};

/* Returns 0 if `name` looks runnable. Else prints why not, and returns a shell's 126 or 127. */
int program_check(const char *name);

/*
 * False if there is no process to wait for. If the program cannot be run, the cause is printed and
 * its exit status is 126 or 127.
 */
bool program_start(struct program *program, char *const *argv, char *const *environment);

/* Forwards signals until it ends (true), or until that g_get_monotonic_time() (false). */
bool program_wait(struct program *program, gint64 until_us);
