/* The process's standard error, whose number a daemon may give to a file of its own. */
#pragma once

#include <stdbool.h>

/* Whether descriptor 2 is still the file that it was when this library was loaded. */
bool cutide_standard_error_is_unchanged(void);
