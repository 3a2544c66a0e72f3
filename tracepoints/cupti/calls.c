#include "tracepoints/cupti/calls.h"

#include <fnmatch.h>
#include <stdio.h>

#include "tracepoints/cupti/driver.h"

/* CUDA 13.2 numbers fewer than 900 in either API. */
#define MAX_CALLS 2048
#define CALL_NAME_BYTES 64

/* Patterns for what follows "cuda" or "cu". A new release's variants match without a change. */
static const char *const traced[] = {
	/* Work. */
	"Launch*",
	"GraphLaunch",
	"GraphUpload",
	"GraphInstantiate*",
	"Memcpy*",
	"Memset*",
	"MemPrefetch*",
	"MemDiscardAndPrefetch*",
	/* Memory. */
	"Malloc*",
	"MemAlloc*",
	"HostAlloc",
	"MemHostAlloc",
	"Free*",
	"MemFree*",
	"HostRegister",
	"HostUnregister",
	"MemHostRegister",
	"MemHostUnregister",
	"ArrayCreate",
	"Array3DCreate",
	"ArrayDestroy",
	"MipmappedArrayCreate",
	"MipmappedArrayDestroy",
	"MemCreate",
	"MemRelease",
	"MemMap",
	"MemUnmap",
	"MemSetAccess",
	"MemPoolTrimTo",
	/* Order. */
	"*Synchronize",
	"EventRecord*",
	"*WaitEvent",
	"StreamWaitValue*",
	"StreamWriteValue*",
	"StreamAddCallback",
	/* Streams and contexts. */
	"StreamCreate*",
	"GreenCtxStreamCreate",
	"Init",
	"InitDevice",
	"CtxCreate",
	"GreenCtxCreate",
	"DevicePrimaryCtxRetain",
	"CtxDestroy",
	"DeviceReset",
	"DevicePrimaryCtxReset",
	"ModuleLoad*",
};

static struct api {
	char names[MAX_CALLS][CALL_NAME_BYTES]; /* by CUPTI's number; "" unless traced */
} runtime, driver;
static CUpti_CallbackId idle_call;

static bool is_traced(const char *name)
{
	if (strncmp(name, "cu", 2) != 0)
		return false;
	name += strncmp(name, "cuda", 4) == 0 ? 4 : 2;
	for (size_t i = 0; i < sizeof traced / sizeof *traced; i++)
		if (fnmatch(traced[i], name, 0) == 0)
			return true;
	return false;
}

static void learn(struct api *api, CUpti_CallbackDomain domain)
{
	const char *spelling = NULL;
	for (CUpti_CallbackId id = 1; id < MAX_CALLS; id++) {
		if (cupti.GetCallbackName(domain, id, &spelling) != CUPTI_SUCCESS)
			break;
		if (!spelling)
			continue;
		/* __cudaLaunchKernel_ptsz_v13000 is cudaLaunchKernel. */
		char name[CALL_NAME_BYTES];
		spelling += strspn(spelling, "_");
		snprintf(name, sizeof name, "%.*s", (int)strcspn(spelling, "_"), spelling);
		if (is_traced(name))
			memcpy(api->names[id], name, sizeof name);
		else if (strcmp(name, DRIVER_IDLE_CALL) == 0)
			idle_call = id;
	}
}

void calls_learn(void)
{
	learn(&runtime, CUPTI_CB_DOMAIN_RUNTIME_API);
	learn(&driver, CUPTI_CB_DOMAIN_DRIVER_API);
}

CUptiResult calls_switch(bool on)
{
	if (!cupti.ActivityEnableRuntimeApi || !cupti.ActivityEnableDriverApi) {
		/* Before CUDA 12.6 it is all or nothing, and calls_name() does the choosing. */
		__typeof__(cupti.ActivityEnable) set =
			on ? cupti.ActivityEnable : cupti.ActivityDisable;
		CUptiResult result = set(CUPTI_ACTIVITY_KIND_RUNTIME);
		return result == CUPTI_SUCCESS ? set(CUPTI_ACTIVITY_KIND_DRIVER) : result;
	}

	/* Switching a whole kind, even off, would override these choices. */
	for (CUpti_CallbackId id = 1; id < MAX_CALLS; id++) {
		CUptiResult result = CUPTI_SUCCESS;
		if (runtime.names[id][0])
			result = cupti.ActivityEnableRuntimeApi(id, on);
		if (result == CUPTI_SUCCESS && (driver.names[id][0] || id == idle_call))
			result = cupti.ActivityEnableDriverApi(id, on);
		if (result != CUPTI_SUCCESS)
			return result;
	}
	return CUPTI_SUCCESS;
}

const char *calls_name(const CUpti_ActivityAPI *record)
{
	const struct api *api = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ? &runtime : &driver;
	return record->cbid < MAX_CALLS && api->names[record->cbid][0] ? api->names[record->cbid]
								       : NULL;
}
