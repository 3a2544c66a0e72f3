/* The PCIe link of a GPU at its best. An idle link slows down, so its present rate says little. */
#pragma once

#include "tracepoints/cupti/device_info.h"

/* Sets `link` and `link_bytes_per_s` if NVML, which comes with the driver, knows them. */
void pcie_link_describe(const char *bus_id, struct device_info *device);
