/* Stands in for libcuda: two devices, and the injection in cuInit(). */
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/tracing/double/double.h"
#include "tracepoints/process/clock.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
/* NOLINTBEGIN(misc-unused-parameters) */

static atomic_bool initialised;

CUresult cuInit(unsigned flags)
{
	const char *path = getenv("CUDA_INJECTION64_PATH");
	void *library = path ? dlopen(path, RTLD_NOW) : NULL;
	int (*inject)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
	if (path && (!inject || !inject()))
		return CUDA_ERROR_UNKNOWN;
	initialised = true;
	return CUDA_SUCCESS;
}

/* Set by the host program. */
EXPORT const struct cupti_double *_Atomic double_tracer;

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
	*flags = 0;
	*active = 1;
	return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
	CUpti_ActivityAPI call = { CUPTI_ACTIVITY_KIND_DRIVER, DOUBLE_VERSION };
	call.start = call.end = clock_read_ns(CLOCK_REALTIME);
	const struct cupti_double *tracer = double_tracer;
	if (tracer)
		tracer->submit(&call, sizeof call, false);
	*version = 13000;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
	*count = getenv("CUDA_VISIBLE_DEVICES") ? 1 : 2;
	return initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");
	*device = visible ? visible[0] - '0' : ordinal;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	snprintf(name, (size_t)size, "Test double");
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
	for (int i = 0; i < 16; i++)
		uuid->bytes[i] = (char)(0xe0 + 16 * device + i);
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
		[CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 1215000,
		[CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 5120,
		[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 108,
		[CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT] = 3,
		[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 8,
	};
	*value = values[attribute];
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device)
{
	snprintf(id, (size_t)size, "0000:0%d:00.0", device);
	return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
	*bytes = (size_t)40 << 30;
	return CUDA_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
