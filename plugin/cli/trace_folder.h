/* The folder that a recording goes into. It never holds anything older. */
#pragma once

#include <glib.h>

/*
 * Makes `wanted`, or takes it if it is empty. With NULL, makes a new folder in the current one,
 * named after `program` and the time. Of two processes that ask at once, one gets it. The caller
 * owns the result.
 */
char *trace_folder_claim(const char *wanted, const char *program, GError **error);

/* Undoes the claim, unless something has been written there. */
void trace_folder_drop_if_empty(const char *folder);
