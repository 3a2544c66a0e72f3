/* What /proc says about other processes. For one that has gone, the answer is NULL or false. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* `root` and its descendants, or all for 0, as a set of GINT_TO_POINTER(). The caller owns it. */
GHashTable *processes_below(pid_t root);

/* False for a zombie too. */
bool process_is_alive(pid_t pid);

/* Whether one of its threads has that name. */
bool process_has_thread(pid_t pid, const char *wanted);

/* Whether the bridge runs in this process. A forked child has the library, but not its thread. */
bool process_has_bridge(pid_t pid);

/*
 * Those of `pids` that have the bridge, as a map from the pid in the process's own namespace, which
 * is the one in a trace, to its pid in ours. The caller owns it.
 */
GHashTable *processes_with_bridge(GHashTable *pids);

/* Whether one of its mapped files has `name` in its path. */
bool process_maps(pid_t pid, const char *name);

/* The environment that it started with, or NULL if that cannot be read. The caller owns it. */
GStrv process_environment(pid_t pid);

/* The first or last value of a field of /proc/PID/status; NULL if none. The caller owns it. */
char *process_status(pid_t pid, const char *field, bool last);
