#include "tracepoints/cupti/progress.h"

#include "tracepoints/cupti/driver_functions.h"

#define MAX_MARKS (2 * GATE_MAX_CONTEXTS)

static CUevent marks[MAX_MARKS];
static unsigned mark_count, context_count;

bool progress_is_available(void)
{
	return driver.bound && driver.cuCtxRecordEvent;
}

static bool mark_context(CUcontext context)
{
	if (mark_count == MAX_MARKS || driver.cuCtxPushCurrent_v2(context) != CUDA_SUCCESS)
		return false;
	bool made =
		driver.cuEventCreate(&marks[mark_count], CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
	bool marked = made && driver.cuCtxRecordEvent(context, marks[mark_count]) == CUDA_SUCCESS;
	mark_count += made;
	driver.cuCtxPopCurrent_v2(&context);
	return marked;
}

/* This covers the device's green contexts too. */
static bool mark_primary_context(int ordinal)
{
	CUdevice device;
	CUcontext context;
	unsigned flags;
	int active;
	if (driver.cuDeviceGet(&device, ordinal) != CUDA_SUCCESS ||
	    driver.cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS)
		return false;
	if (!active)
		return true;
	if (driver.cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS)
		return false;
	bool marked = mark_context(context);
	driver.cuDevicePrimaryCtxRelease_v2(device);
	return marked;
}

bool progress_mark(const struct gate *gate)
{
	progress_clear();
	int devices = 0;
	bool marked = driver.cuDeviceGetCount(&devices) == CUDA_SUCCESS;
	for (int ordinal = 0; marked && ordinal < devices; ordinal++)
		marked = mark_primary_context(ordinal);
	for (int i = 0; marked && i < GATE_MAX_CONTEXTS; i++)
		marked = !gate->contexts[i] || mark_context(gate->contexts[i]);
	context_count = mark_count;
	return marked;
}

unsigned progress_context_count(void)
{
	return context_count;
}

enum progress progress_query(void)
{
	for (unsigned i = 0; i < mark_count; i++) {
		CUresult result = driver.cuEventQuery(marks[i]);
		if (result != CUDA_SUCCESS)
			return result == CUDA_ERROR_NOT_READY ? PROGRESS_RUNNING : PROGRESS_UNKNOWN;
	}
	return PROGRESS_DONE;
}

void progress_clear(void)
{
	while (mark_count)
		driver.cuEventDestroy_v2(marks[--mark_count]);
}

void progress_forget(void)
{
	mark_count = 0;
}
