#include "tracepoints/cupti/driver.h"

#include <dlfcn.h>
#include <stdio.h>

#include "tracepoints/cupti/driver_functions.h"
#include "tracepoints/cupti/pcie_link.h"

struct driver driver;

void driver_bind(void)
{
	void *handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
	driver.bound = handle != NULL;
#define BIND(name) (driver.name = (__typeof__(driver.name))dlsym(handle, #name))
#define REQUIRE(name) driver.bound = driver.bound && BIND(name);
	DRIVER_FUNCTIONS(REQUIRE)
	if (driver.bound)
		BIND(cuCtxRecordEvent);
}

int driver_major(void)
{
	int version = 0;
	if (driver.bound)
		driver.cuDriverGetVersion(&version);
	return version / 1000;
}

int driver_device_count(void)
{
	int count = 0;
	return driver.bound && driver.cuDeviceGetCount(&count) == CUDA_SUCCESS ? count : 0;
}

static uint32_t attribute(CUdevice device, CUdevice_attribute which)
{
	int value = 0;
	bool known = driver.cuDeviceGetAttribute(&value, which, device) == CUDA_SUCCESS;
	return known && value > 0 ? (uint32_t)value : 0;
}

/* As nvidia-smi writes it, without the "GPU-". */
static void format_uuid(const CUuuid *uuid, char *text)
{
	for (size_t i = 0; i < sizeof uuid->bytes; i++)
		text += sprintf(text, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
				(unsigned char)uuid->bytes[i]);
}

struct device_info driver_describe_device(int ordinal)
{
	struct device_info info = { .fields.device = (uint16_t)ordinal };
	CUdevice device;
	if (driver.cuDeviceGet(&device, ordinal) != CUDA_SUCCESS)
		return info;

	driver.cuDeviceGetName(info.name, sizeof info.name - 1, device);
	CUuuid uuid;
	if (driver.cuDeviceGetUuid_v2(&uuid, device) == CUDA_SUCCESS)
		format_uuid(&uuid, info.uuid);
	size_t memory_bytes = 0;
	driver.cuDeviceTotalMem_v2(&memory_bytes, device);
	info.fields.memory_bytes = memory_bytes;
	/* The clock is in kHz and the width in bits; memory transfers twice in each cycle. */
	info.fields.memory_bytes_per_s =
		UINT64_C(2) * 1000 * attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
		attribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
	info.fields.multiprocessors =
		(uint16_t)attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
	info.fields.copy_engines =
		(uint8_t)attribute(device, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
	info.fields.integrated = (uint8_t)attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED);
	info.fields.compute_major =
		(uint8_t)attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
	info.fields.compute_minor =
		(uint8_t)attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);

	/* A GPU that shares the host's page tables, as beside a Grace CPU, copies over NVLink. */
	bool over_pcie =
		!info.fields.integrated &&
		!attribute(device,
			   CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
	char bus_id[32];
	if (over_pcie && driver.cuDeviceGetPCIBusId(bus_id, sizeof bus_id, device) == CUDA_SUCCESS)
		pcie_link_describe(bus_id, &info);
	return info;
}
