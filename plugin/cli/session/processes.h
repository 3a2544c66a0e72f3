/* What /proc says about running processes. One that has gone has nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* A set of pids, as GINT_TO_POINTER(): `root` and all below it, or all for 0. The caller owns it.
 */
GHashTable *processes_below(pid_t root);

/* False for a zombie too. */
bool process_is_alive(pid_t pid);

/* CUDA has loaded the bridge in this very process, and not only in one that it was forked from. */
bool process_has_bridge(pid_t pid);

/*
 * Those of `pids` that have it: from the pid in a process's own namespace, which is the one in a
 * trace, to that in ours. The caller owns the result.
 */
GHashTable *processes_with_bridge(GHashTable *pids);

/* One of its mapped files has `name` in its path. */
bool process_maps(pid_t pid, const char *name);

/* The one that it started with, or NULL if that cannot be read. The caller owns it. */
GStrv process_environment(pid_t pid);

/* The first word of a line of its status file, or the last; NULL if none. The caller owns it. */
char *process_status(pid_t pid, const char *field, bool last);
