/* Atomic creation of a folder of traces: it gets its final name only once it is complete. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef bool folder_writer(const char *folder, const void *data, GError **error);

/*
 * Has `write` fill a temporary folder beside `output`, and then renames that to `output`. If it
 * holds just one trace, the trace's own subfolder is renamed instead. Only an empty folder is ever
 * replaced, and nothing is left after a failure or a signal.
 *
 * sink.ctf.fs crashes on a full disk, so `write` runs in a child process. That prints its own
 * error, and `error` then stays unset.
 */
bool atomic_folder_write(const char *output, folder_writer *write, const void *data,
			 GError **error);
