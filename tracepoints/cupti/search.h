/* The search for a libcupti to use. Each search returns a handle from dlopen(), or NULL. */
#pragma once

/* The one that the process has loaded. A second copy would compete with it for the driver. */
void *search_process(void);

/* Loads one from the process's Python environment, or else from a toolkit. */
void *search_disk(void);

const char *search_path_of(void *handle);
