/* Searching and removing trees of folders. */
#pragma once

#include <glib.h>

/* The folders at and below `root` that hold a file of that name. The caller owns the result. */
GPtrArray *folders_with(const char *root, const char *file);

/* Removes the folder and all that is in it, without following links. */
void folder_remove(const char *folder);
