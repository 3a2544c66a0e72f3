/* The events of several files of one format, one file after another. */
#pragma once

#include "plugin/babeltrace2/import/reader.h"

struct files;

/* The paths are ended by NULL, and must outlive the result. */
struct files *files_new(const struct reader_class *class, const char *const *paths);
void files_free(struct files *files);

/*
 * The next event, valid until the next call; NULL at the end, and with an error that names the file
 * on failure. Its process id depends on what the file says, not on its name or its formatting, and
 * no other of the files has that id.
 */
const struct event *files_next(struct files *files, GError **error);
