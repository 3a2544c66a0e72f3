/* The other files of this installation, found from the running program so that it can be moved. */
#pragma once

#include <stdbool.h>

#define INSTALL_PLUGIN "babeltrace2/plugins/babeltrace-plugin-cutide.so"
#define INSTALL_LIBRARY "libcutide.so"
#define INSTALL_BRIDGE "cutide/libcutide-cupti.so"
#define INSTALL_NVTX "cutide/libcutide-nvtx.so"
#define INSTALL_COSTS "cutide/cutide-costs"
#define INSTALL_WORKLOADS LIB_TO_BIN "/cutide-workloads"
#define INSTALL_PROBE "cutide/cutide-probe"

/* The absolute path of a file under the library folder, there or not. The caller owns it. */
char *install_path(const char *file);

/* The same for a file under share/cutide. */
char *install_data_path(const char *name);

/* Loads a library in a child that ends at once, so that LTTng-UST's threads stay out of cutide. */
bool install_load_in_child(const char *file);
