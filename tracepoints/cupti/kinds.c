#include "tracepoints/cupti/kinds.h"

#include "tracepoints/cupti/calls.h"
#include "tracepoints/cupti/driver.h"
#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/hooks.h"
#include "tracepoints/cupti/notices.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct kind {
	CUpti_ActivityKind kind;
	const char *name;
	unsigned needed_by;
	bool essential;
	bool dumped; /* a late start must list the objects that exist already */
	bool pins;   /* see pin_work_hooks() */
} kinds[] = {
	/* The plain kernel kind would run kernels one at a time. */
	{ CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "kernels", ENABLED_KERNELS, .essential = true },
	{ CUPTI_ACTIVITY_KIND_MEMCPY, "copies", ENABLED_COPIES, .essential = true },
	{ CUPTI_ACTIVITY_KIND_MEMCPY2, "peer copies", ENABLED_COPIES, .pins = true },
	{ CUPTI_ACTIVITY_KIND_MEMSET, "memsets", ENABLED_MEMSETS, .pins = true },
	/* CUDA 12 refuses events as a kind of their own, and records them with the waits. */
	{ CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, "waits", ENABLED_WAITS | ENABLED_EVENT_RECORDS },
	{ CUPTI_ACTIVITY_KIND_CUDA_EVENT, "CUDA events", ENABLED_EVENT_RECORDS },
	{ CUPTI_ACTIVITY_KIND_MEMORY2, "allocations", ENABLED_ALLOCATIONS },
	{ CUPTI_ACTIVITY_KIND_OVERHEAD, "overheads", ENABLED_OVERHEADS },
	{ CUPTI_ACTIVITY_KIND_CONTEXT, "contexts", ENABLED_ALL, .dumped = true },
	{ CUPTI_ACTIVITY_KIND_STREAM, "streams", ENABLED_ALL, .dumped = true },
};

static unsigned selected;
static enum hooks hooks; /* the most that any selection has set */
static enum {
	UNIFIED_OFF,
	UNIFIED_WAITING,
	UNIFIED_ON
} unified;

static CUptiResult enable(const struct kind *kind)
{
	CUptiResult result = kind->dumped ? cupti.ActivityEnableAndDump(kind->kind)
					  : cupti.ActivityEnable(kind->kind);
	if (result == CUPTI_ERROR_INVALID_KIND && kind->kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT)
		return CUPTI_SUCCESS;
	if (result == CUPTI_SUCCESS || kind->essential)
		return result;
	notices_add(NOTICE_INCOMPLETE, "CUPTI refused to trace %s: %s", kind->name,
		    library_error(result));
	return CUPTI_SUCCESS;
}

/*
 * CUPTI also has hooks deeper in the driver, around each launch, copy and memset. If they are
 * removed while a thread is between them, its later kernels get no records. But a kind that is
 * enabled while a context exists keeps its hooks for good, and the two kinds marked `pins` together
 * have all of these hooks. So those two are toggled here, while the other kinds still hold the
 * hooks of a launch in place.
 */
static void pin_work_hooks(void)
{
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
		if (kind->pins && selected & kind->needed_by) {
			cupti.ActivityDisable(kind->kind);
			enable(kind);
		} else if (kind->pins) {
			cupti.ActivityEnable(kind->kind);
			cupti.ActivityDisable(kind->kind);
		}
	}
}

static enum call_selection calls_for(unsigned enabled, enum phase phase)
{
	if (enabled & ENABLED_CALLS)
		return phase == PHASE_RUNNING ? CALLS_TRACED : CALLS_TRACED_AND_RUNTIME;
	/* Enabling even one call after the injection would hook all calls, for good. */
	bool cheap = phase == PHASE_INJECTION || calls_selected() != CALLS_NONE;
	return enabled && cheap ? CALLS_PROBE : CALLS_NONE;
}

static enum hooks hooks_of(unsigned added, enum phase phase)
{
	if (!(added & ~ENABLED_WORK))
		return HOOKS_DRIVER;
	return phase == PHASE_INJECTION ? HOOKS_BUT_QUERIES : HOOKS_ALL;
}

const char *kinds_select(unsigned enabled, enum phase phase, CUptiResult *result)
{
	unsigned before = selected;
	enum call_selection calls = calls_for(enabled, phase);
	if (enabled == before && calls == calls_selected())
		return NULL;
	enum hooks added = hooks_of(enabled & ~before, phase);
	hooks_pin(added == HOOKS_ALL ? added : hooks);
	if (before & ~enabled && ENABLED_WORK & ~enabled)
		pin_work_hooks();
	if (enabled & ~before && phase != PHASE_INJECTION)
		hooks_note_enabling();
	hooks = added > hooks ? added : hooks;
	selected = enabled;
	/* Calls go on first and off last, so that all work has its call. */
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (before & kind->needed_by && !(enabled & kind->needed_by))
			cupti.ActivityDisable(kind->kind);
	*result = calls_select(calls, phase == PHASE_INJECTION);
	if (*result != CUPTI_SUCCESS && enabled)
		return "calls";
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (enabled & kind->needed_by && !(before & kind->needed_by) &&
		    (*result = enable(kind)) != CUPTI_SUCCESS)
			return kind->name;
	if (phase == PHASE_INJECTION)
		hooks_remove_from_queries();
	/* Waits hook every call. Without them, a later pin would set new hooks under threads. */
	if (phase == PHASE_INJECTION && hooks == HOOKS_BUT_QUERIES && !(enabled & ENABLED_WAITS))
		hooks_pin(hooks);

	if (unified != UNIFIED_ON && (enabled ^ before) & ENABLED_UNIFIED)
		unified = enabled & ENABLED_UNIFIED ? UNIFIED_WAITING : UNIFIED_OFF;
	return NULL;
}

void kinds_doubt(unsigned enabled)
{
	selected &= ~enabled;
}

bool kinds_count_unified(void)
{
	return unified == UNIFIED_ON;
}

void kinds_stop_unified(void)
{
	cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
	unified = UNIFIED_OFF;
}

void kinds_reset(void)
{
	selected = 0;
	hooks = HOOKS_NONE;
	unified = UNIFIED_OFF;
	calls_reset();
}

static CUptiResult enable_unified(void)
{
	/* DTOD is last so that it can be left out: only some machines with several GPUs have it. */
	static const CUpti_ActivityUnifiedMemoryCounterKind counters[] = {
		CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
		CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
		CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
		CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
		CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
	};
	CUpti_ActivityUnifiedMemoryCounterConfig configs[COUNT(counters)];
	for (size_t i = 0; i < COUNT(counters); i++)
		configs[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
			.scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
			.kind = counters[i],
			.enable = 1,
		};
	uint32_t count = (uint32_t)COUNT(counters) - (driver_device_count() > 1 ? 0 : 1);
	CUptiResult result = cupti.ActivityConfigureUnifiedMemoryCounter(configs, count);
	return result == CUPTI_SUCCESS
		       ? cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)
		       : result;
}

bool kinds_are_waiting(void)
{
	if (unified != UNIFIED_WAITING)
		return false;
	CUptiResult result = driver_device_count() ? enable_unified() : CUPTI_ERROR_NOT_READY;
	if (result == CUPTI_ERROR_NOT_READY || result == CUPTI_ERROR_NOT_INITIALIZED)
		return true;
	unified = result == CUPTI_SUCCESS ? UNIFIED_ON : UNIFIED_OFF;
	if (result != CUPTI_SUCCESS)
		notices_add(NOTICE_NO_UNIFIED,
			    "Unified memory is not traced: CUPTI refused with %s",
			    library_error(result));
	return false;
}
