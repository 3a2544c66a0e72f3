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
	"SetDevice",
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
	CUpti_CallbackId end;
} runtime, driver;
static CUpti_CallbackId idle_call;
static enum call_selection selected;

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
		api->end = id + 1;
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

/* Before CUDA 12.6 it is all or nothing, and calls_name() does the choosing. */
static CUptiResult switch_kinds(bool on)
{
	__typeof__(cupti.ActivityEnable) set = on ? cupti.ActivityEnable : cupti.ActivityDisable;
	CUptiResult result = set(CUPTI_ACTIVITY_KIND_RUNTIME);
	return result == CUPTI_SUCCESS ? set(CUPTI_ACTIVITY_KIND_DRIVER) : result;
}

/* Succeeds if any does: CUPTI has names for calls that are gone, and refuses those. */
static CUptiResult switch_listed(const struct api *api,
				 __typeof__(cupti.ActivityEnableDriverApi) set, bool on)
{
	CUptiResult outcome = CUPTI_ERROR_INVALID_PARAMETER;
	for (CUpti_CallbackId id = 1; id < api->end; id++) {
		if (!api->names[id][0])
			continue;
		CUptiResult result = set(id, on);
		outcome = outcome == CUPTI_SUCCESS ? outcome : result;
	}
	return outcome;
}

static bool can_choose(void)
{
	return cupti.ActivityEnableRuntimeApi && cupti.ActivityEnableDriverApi;
}

CUptiResult calls_select(enum call_selection selection)
{
	bool on = selection >= CALLS_TRACED, wide = selection == CALLS_TRACED_AND_RUNTIME;
	bool was_on = selected >= CALLS_TRACED, was_wide = selected == CALLS_TRACED_AND_RUNTIME;
	bool idle = selection != CALLS_NONE, was_idle = selected != CALLS_NONE;
	selected = selection;
	if (!can_choose())
		return on == was_on ? CUPTI_SUCCESS : switch_kinds(on);

	/* Call by call: switching a whole kind, even off, would override these choices. */
	for (CUpti_CallbackId id = 1; wide != was_wide && id < runtime.end; id++)
		if (!runtime.names[id][0])
			cupti.ActivityEnableRuntimeApi(id, wide);
	if (idle != was_idle && cupti.ActivityEnableDriverApi(idle_call, idle) != CUPTI_SUCCESS)
		idle_call = 0;
	if (on == was_on)
		return CUPTI_SUCCESS;
	CUptiResult result = switch_listed(&runtime, cupti.ActivityEnableRuntimeApi, on);
	return result == CUPTI_SUCCESS ? switch_listed(&driver, cupti.ActivityEnableDriverApi, on)
				       : result;
}

void calls_forget(void)
{
	selected = CALLS_NONE;
}

bool calls_include_idle(void)
{
	return selected >= (can_choose() ? CALLS_IDLE : CALLS_TRACED) && idle_call;
}

const char *calls_name(const CUpti_ActivityAPI *record)
{
	const struct api *api = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ? &runtime : &driver;
	return record->cbid < MAX_CALLS && api->names[record->cbid][0] ? api->names[record->cbid]
								       : NULL;
}
