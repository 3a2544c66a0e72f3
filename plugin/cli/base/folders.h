/* Small helpers for files and trees of folders. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether both paths lead to one existing file or folder. */
bool same_file(const char *path, const char *other);

/* The folders at and below `root` that hold a file of that name. The caller owns the result. */
GPtrArray *folders_with(const char *root, const char *file);

/* Removes the folder and all that is in it, without following links. */
void folder_remove(const char *folder);
