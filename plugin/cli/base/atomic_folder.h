/* A folder of traces that gets its name only once it is whole. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef bool folder_writer(const char *folder, const void *data, GError **error);

/*
 * Has `write` fill a folder beside `output`, and renames that; a lone trace leaves the folders that
 * it lies in. Nothing but an empty folder is ever replaced, and nothing is left after a failure or
 * a signal. sink.ctf.fs crashes on a full disk, so `write` runs in a process of its own, which
 * prints its own error; `error` then stays unset.
 */
bool atomic_folder_write(const char *output, folder_writer *write, const void *data,
			 GError **error);
