/* The search for a libcupti to use. Each search returns a handle from dlopen(), or NULL. */
#pragma once

#include <stdbool.h>

/* The one that the process has loaded. A second copy would compete with it for the driver. */
void *search_process(void);

/*
 * Loads one from the process's Python environment, or else from a toolkit.
 * `only_12`: not if the first that it finds is of another major.
 */
void *search_disk(bool only_12);

const char *search_path_of(void *handle);
