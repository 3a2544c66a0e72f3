/* The fastest link to the host that a GPU can have, for traces that name only the card. */
#pragma once

#include "analysis/order/catalog.h"

/* Its full rate one way; 0 if neither the name nor the compute capability tells. */
double fastest_link_bytes_per_ns(const struct device *device);

/* PCIe 5 x16, which few links exceed. */
#define PCIE_5_BYTES_PER_NS 63.0
