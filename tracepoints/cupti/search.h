/* Finds a libcupti. Each search returns a handle from dlopen(), or NULL. */
#pragma once

/* The one that is loaded. A second copy would compete with it for the driver. */
void *search_process(void);

/* Loads that of the process's Python environment, or else of a toolkit. */
void *search_disk(void);

const char *search_path_of(void *handle);
