/* The other files of this installation, found from the running program so that it can be moved. */
#pragma once

#include <stdbool.h>

#define PART_PLUGIN "babeltrace2/plugins/babeltrace-plugin-cutide.so"
#define PART_LIBRARY "libcutide.so"
#define PART_BRIDGE "cutide/libcutide-cupti.so"
#define PART_NVTX "cutide/libcutide-nvtx.so"
#define PART_COSTS "cutide/cutide-costs"
#define PART_WORKLOADS LIB_TO_BIN "/cutide-workloads"
#define PART_PROBE "cutide/cutide-probe"

/* The absolute path of a file under the library folder, there or not. The caller owns it. */
char *part_path(const char *part);

/* The same for a file under share/cutide. */
char *part_data_path(const char *name);

/* Loads a library in a child that ends at once, so that LTTng-UST's threads stay out of cutide. */
bool part_load_in_child(const char *part);
