/* Writing an output file atomically: what was at its path stays until the new file is complete. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef void output_writer(void *data, FILE *file);

/* Fails early, and touches nothing, if output_write() would have no place to write. */
bool output_check(const char *path, GError **error);

/* The same for a file that must not replace another. */
bool output_check_new(const char *path, GError **error);

/* A device, a pipe or a symbolic link at the path is written through. */
bool output_write(const char *path, output_writer *write, void *data, GError **error);

/* Writes to an open stream, and flushes it. `name` is for the error. */
bool output_write_stream(FILE *file, const char *name, output_writer *write, void *data,
			 GError **error);
