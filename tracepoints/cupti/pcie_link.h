/* The highest rate of a GPU's PCIe link. An idle link slows down, so its current rate misleads. */
#pragma once

#include "tracepoints/cupti/device_info.h"

/* Sets `link` and `link_bytes_per_s` if NVML, which comes with the driver, knows them. */
void pcie_link_describe(const char *bus_id, struct device_info *device);
