#include "tracepoints/cupti/collection.h"

#include "tracepoints/cupti/buffers.h"
#include "tracepoints/cupti/calls.h"
#include "tracepoints/cupti/driver.h"
#include "tracepoints/cupti/layouts.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/startup.h"
#include "tracepoints/cupti/timestamps.h"
#include "tracepoints/events/gpu_provider.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct {
	CUpti_ActivityKind kind;
	const char *name;
	bool essential;
	bool lasting; /* describes objects, which a late start must have listed */
} kinds[] = {
	/* The plain kernel kind would run kernels one at a time. */
	{ CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "kernels", .essential = true },
	{ CUPTI_ACTIVITY_KIND_MEMCPY, "copies", .essential = true },
	{ CUPTI_ACTIVITY_KIND_MEMCPY2, "peer copies" },
	{ CUPTI_ACTIVITY_KIND_MEMSET, "memsets" },
	{ CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, "waits" },
	{ CUPTI_ACTIVITY_KIND_CUDA_EVENT, "CUDA events" },
	{ CUPTI_ACTIVITY_KIND_MEMORY2, "allocations" },
	{ CUPTI_ACTIVITY_KIND_OVERHEAD, "overheads" },
	{ CUPTI_ACTIVITY_KIND_CONTEXT, "contexts", .lasting = true },
	{ CUPTI_ACTIVITY_KIND_STREAM, "streams", .lasting = true },
};

static enum {
	UNBOUND,
	OFF,
	ON,
	GIVEN_UP
} state;
static enum {
	UNIFIED_OFF,
	UNIFIED_WAITING,
	UNIFIED_ON
} unified;
static uint64_t traffic_at_flush;

static void give_up(const char *what, CUptiResult result)
{
	state = GIVEN_UP;
	notices_warn(NOTICE_NO_GPU, "GPU work is not traced: CUPTI refused %s with %s. %s", what,
		     library_error(result),
		     result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
			     ? "Run the program without the other profiler or debugger"
			     : "`cutide doctor` may tell why");
}

static void CUPTIAPI ignore_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
				     const void *data)
{
	(void)user;
	(void)domain;
	(void)id;
	(void)data;
}

/* CUPTI has one subscription, which profilers take. We only try it: to keep it would shut them out.
 */
static bool is_subscribed(void)
{
	CUpti_SubscriberHandle subscriber;
	CUptiResult result = cupti.Subscribe(&subscriber, ignore_callback, NULL);
	if (result == CUPTI_SUCCESS)
		cupti.Unsubscribe(subscriber);
	return result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

static void set_up(void)
{
	state = GIVEN_UP;
	if (!library_bind())
		return;
	if (cupti.shared && is_subscribed()) {
		notices_warn(NOTICE_NO_GPU,
			     "GPU work is not traced: another tool in the process, such as a "
			     "framework's profiler, holds CUPTI. Run the program without it");
		return;
	}
	calls_learn();
	timestamps_init();
	if (cupti.version >= CUPTI_12_3)
		cupti.ActivitySetAttribute(
			(CUpti_ActivityAttribute)CUPTI_ATTRIBUTE_PER_THREAD_BUFFER, &(size_t){ 1 },
			&(uint8_t){ 1 });
	/* Else each turn of a loop that polls an event or a stream would be a record. */
	if (cupti.ActivityEnableAllSyncRecords)
		cupti.ActivityEnableAllSyncRecords(0);

	CUptiResult result = cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
	if (result == CUPTI_SUCCESS)
		result = buffers_register();
	if (result == CUPTI_SUCCESS)
		state = OFF;
	else
		give_up("to start", result);
}

static void disable_kinds(size_t count)
{
	for (size_t i = 0; i < count; i++)
		cupti.ActivityDisable(kinds[i].kind);
}

void collection_start(void)
{
	if (state == UNBOUND)
		set_up();
	if (state != OFF)
		return;

	for (size_t i = 0; i < COUNT(kinds); i++) {
		CUptiResult result = kinds[i].lasting ? cupti.ActivityEnableAndDump(kinds[i].kind)
						      : cupti.ActivityEnable(kinds[i].kind);
		/* CUDA 12 refuses events as a kind of their own, and records them with the waits.
		 */
		if (result == CUPTI_SUCCESS || (result == CUPTI_ERROR_INVALID_KIND &&
						kinds[i].kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT))
			continue;
		if (kinds[i].essential) {
			disable_kinds(i);
			give_up(kinds[i].name, result);
			return;
		}
		notices_add(NOTICE_INCOMPLETE, "CUPTI refused to trace %s: %s", kinds[i].name,
			    library_error(result));
	}
	CUptiResult result =
		calls_select(startup_has_context() ? CALLS_TRACED : CALLS_TRACED_AND_RUNTIME);
	if (result != CUPTI_SUCCESS) {
		calls_select(CALLS_NONE);
		disable_kinds(COUNT(kinds));
		give_up("calls", result);
		return;
	}
	state = ON;
	unified = UNIFIED_WAITING;
}

static CUptiResult enable_unified(void)
{
	/* The last comes last because only some machines with several GPUs have it. */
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

bool collection_is_waiting(void)
{
	if (state != ON || unified != UNIFIED_WAITING)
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

static void lose_to_rival(void)
{
	/* The kinds stay on: switching them off would silence the other tool as well. */
	state = GIVEN_UP;
	notices_warn(NOTICE_INCOMPLETE,
		     "Later GPU work is not traced: another tool in the process, such "
		     "as a framework's profiler, took CUPTI over. Run the program without it");
}

/*
 * CUPTI does not tell a tool that it has been replaced. But records of our own must soon make it
 * ask for a buffer, even while a long kernel holds every other one back.
 */
static bool answers_us(void)
{
	uint64_t before = buffers_traffic();
	for (size_t i = 0; i < OWN_BUFFER_BYTES / sizeof(CUpti_ActivityAPI) + 2; i++)
		if (!driver_major() || buffers_traffic() != before)
			return true;
	/* Where all threads share a buffer, the records may have gone into a large one of ours. */
	return cupti.version < CUPTI_12_3 && buffers_held_since_ns() != UINT64_MAX;
}

static void flush(uint32_t flags)
{
	if (state != ON)
		return;
	uint64_t began_ns = clock_now_ns();
	cupti.ActivityFlushAll(flags);
	buffers_report_drops();
	/* Work has its record from its launch on, so none in a buffer is older than the buffer. */
	uint64_t held_ns = buffers_held_since_ns();
	EMIT(cutide, watermark, held_ns < began_ns ? held_ns : began_ns);
}

static void look_for_rival(void)
{
	if (state == ON && unified != UNIFIED_WAITING && calls_include_idle() && !answers_us())
		lose_to_rival();
}

void collection_flush(void)
{
	if (buffers_traffic() == traffic_at_flush)
		look_for_rival();
	/* Unforced, or a running kernel would be handed over without times and never again. */
	flush(0);
	if (state == ON && startup_has_context())
		calls_select(CALLS_TRACED);
	traffic_at_flush = buffers_traffic();
}

void collection_stop(void)
{
	look_for_rival();
	if (state != ON)
		return;
	calls_select(CALLS_NONE);
	disable_kinds(COUNT(kinds));
	if (unified == UNIFIED_ON)
		cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
	flush(0);
	state = OFF;
}

void collection_finish(void)
{
	look_for_rival();
	flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	state = GIVEN_UP;
}
