/* Checks of what this host needs before GPU work can be traced. Each error names the fix. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Loads NVIDIA's driver library without starting CUDA. 13.0 is the version 13000. */
bool gpu_check_driver(int *cuda_version, GError **error);

/* Checks that this user may open the driver's device files. */
bool gpu_check_permissions(GError **error);

/* Checks that the bridge was built and can be loaded. */
bool gpu_check_bridge(GError **error);
