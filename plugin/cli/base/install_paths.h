/*
 * The paths of cutide's other installed files. They are found relative to the running program, so
 * that an installation can be moved.
 */
#pragma once

#include <stdbool.h>

#define INSTALL_PLUGIN "babeltrace2/plugins/babeltrace-plugin-cutide.so"
#define INSTALL_LIBRARY "libcutide.so"
#define INSTALL_BRIDGE "cutide/libcutide-cupti.so"
#define INSTALL_NVTX "cutide/libcutide-nvtx.so"
#define INSTALL_GATE "cutide/libcutide-gate.so"
#define INSTALL_PRELOAD "cutide/libcutide-preload.so"
#define INSTALL_COSTS "cutide/cutide-costs"
#define INSTALL_WORKLOADS LIB_TO_BIN "/cutide-workloads"
#define INSTALL_PROBE "cutide/cutide-probe"

/* The absolute path of a file, existing or not, under the library folder. The caller owns it. */
char *install_path(const char *file);

/* The same for a file under share/cutide. */
char *install_data_path(const char *name);

/*
 * Loads such a library in a child that exits at once, so that LTTng-UST's threads stay out of this
 * process. False if it cannot be loaded.
 */
bool install_load_in_child(const char *file);
