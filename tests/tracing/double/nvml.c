/* Stands in for NVML: every device is on PCIe 4.0 x16. */
#include "tests/tracing/double/double.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
/* NOLINTBEGIN(misc-unused-parameters) */

EXPORT int nvmlInit_v2(void)
{
	return 0;
}

EXPORT int nvmlShutdown(void)
{
	return 0;
}

EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char *id, void **device)
{
	return 0;
}

EXPORT int nvmlDeviceGetMaxPcieLinkGeneration(void *device, unsigned *generation)
{
	*generation = 4;
	return 0;
}

EXPORT int nvmlDeviceGetMaxPcieLinkWidth(void *device, unsigned *width)
{
	*width = 16;
	return 0;
}
/* NOLINTEND(misc-unused-parameters) */
