/*
 * An iterator over the events of several imported files of one format, one file after another. A
 * file that holds the same events as an earlier one gives only a notice.
 */
#pragma once

#include "plugin/babeltrace2/import/reader.h"

struct files;

/* `paths` ends with NULL, and must outlive the result. */
struct files *files_new(const struct reader_class *class, const char *const *paths);
void files_free(struct files *files);

/*
 * The next event, valid until the next call. NULL at the end, or on failure with an error that
 * names the file. The event's process id is unique among the files, and depends on what its file
 * says, not on its name or formatting.
 */
const struct event *files_next(struct files *files, GError **error);
