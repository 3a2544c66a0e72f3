/* Trees of folders. */
#pragma once

#include <glib.h>

/* The folders at and below `root` that hold a file of that name. The caller owns the result. */
GPtrArray *folders_with(const char *root, const char *file);

/* With all that is in it. Follows no link. */
void folder_remove(const char *folder);
