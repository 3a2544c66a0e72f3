/*
 * Stands in for libcupti, as the real one was seen to behave: one open buffer, a flush that an
 * unfinished record holds up, one subscription, and buffers that go to the tool that registered
 * last. DOUBLE_CUPTI_VERSION sets its version, and DOUBLE_NO_UNIFIED refuses unified memory. Each
 * finalization keeps DOUBLE_KEPT_BUFFERS buffers. With DOUBLE_BUSY_THREAD, a thread leaves
 * cudaGetDevice() just as its hook is `set` or `removed`, and then loses its processor; or is in a
 * hook as a tool is `subscribed`. As version 12 it aborts if it traces a graph without pinned
 * buffers, unless DOUBLE_NO_WIPE is set.
 */
#pragma GCC visibility push(default)
#include <cupti_activity.h>
#include <cupti_version.h>
#pragma GCC visibility pop

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tests/tracing/double/double.h"
#include "tracepoints/process/clock.h"

#define MAX_KINDS 128
#define WALK_NS 20000
#define PER_THREAD_BUFFER 9 /* an attribute that early headers lack */
#define PENDING UINT32_C(0x80000000)

/* In a buffer, each record follows its size. */
struct buffer {
	struct buffer *next;
	uint8_t *bytes;
	size_t size, used;
	bool full;
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static struct buffer *buffers;
static atomic_bool kinds[MAX_KINDS], runtime_calls[DOUBLE_CALL_END], driver_calls[DOUBLE_CALL_END];
static atomic_int hooks[DOUBLE_CALL_END]; /* references to the hook in each runtime call */
static atomic_int launch_hook;		  /* and to the driver's, inside each launch */
static atomic_bool torn;		  /* a hook was removed while it could be in use */
static atomic_bool orphaned;		  /* the busy thread dropped a hook's last reference */
static atomic_bool in_hook;		  /* the busy thread has yet to leave it */
static atomic_bool listened[DOUBLE_CALL_END];
static uint32_t *_Atomic held; /* the kind of the unfinished record */
static atomic_bool subscribed, touched, shared_buffer, attached, pinned;
static atomic_size_t dropped;
static CUpti_CallbackFunc subscribers_callback;
static atomic_uint enabled_callbacks;
static atomic_uint flushes, flushes_at_start, finalizations;
static CUpti_ActivityStream last_stream;
static pid_t owner;

static void lock_for_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

/* A recursive mutex knows its owner by an id that the child does not have. */
static void unlock_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void follow_forks(void)
{
	pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
}

static uint32_t version(void)
{
	const char *text = getenv("DOUBLE_CUPTI_VERSION");
	return text ? (uint32_t)strtoul(text, NULL, 10) : 130001;
}

static void deliver(bool full_only)
{
	for (struct buffer **link = &buffers; *link;) {
		struct buffer *buffer = *link;
		if (full_only && !buffer->full) {
			link = &buffer->next;
			continue;
		}
		*link = buffer->next;
		complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
		free(buffer);
	}
}

static struct buffer *buffer_with_room(size_t size)
{
	for (struct buffer *buffer = buffers; buffer; buffer = buffer->next) {
		buffer->full = buffer->full || buffer->used + size > buffer->size;
		if (!buffer->full)
			return buffer;
	}
	if (!held)
		deliver(true);

	struct buffer fresh = { 0 };
	size_t max_records;
	request(&fresh.bytes, &fresh.size, &max_records);
	if (!fresh.bytes)
		return NULL;
	memset(fresh.bytes, 0, fresh.size);
	struct buffer **last = &buffers;
	while (*last)
		last = &(*last)->next;
	*last = malloc(sizeof fresh);
	**last = fresh;
	return *last;
}

static bool is_enabled(const CUpti_Activity *record)
{
	CUpti_CallbackId call = ((const CUpti_ActivityAPI *)record)->cbid;
	return record->kind == CUPTI_ACTIVITY_KIND_RUNTIME  ? runtime_calls[call]
	       : record->kind == CUPTI_ACTIVITY_KIND_DRIVER ? driver_calls[call]
							    : kinds[record->kind];
}

static void *submit(const void *record, size_t size, bool unfinished)
{
	bool is_stream = ((const CUpti_Activity *)record)->kind == CUPTI_ACTIVITY_KIND_STREAM;
	if (!is_enabled(record) && !is_stream)
		return NULL;
	pthread_mutex_lock(&lock);
	if (is_stream)
		last_stream = *(const CUpti_ActivityStream *)record;
	if (!is_enabled(record)) {
		pthread_mutex_unlock(&lock);
		return NULL;
	}
	const CUpti_ActivityKernel9 *kernel = record;
	if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->graphId &&
	    version() < 130000 && !pinned && !getenv("DOUBLE_NO_WIPE")) {
		fputs("the double: a graph has wiped a device buffer\n", stderr);
		abort();
	}
	void *copy = NULL;
	struct buffer *buffer = buffer_with_room(sizeof size + size);
	if (buffer) {
		memcpy(buffer->bytes + buffer->used, &size, sizeof size);
		copy = memcpy(buffer->bytes + buffer->used + sizeof size, record, size);
		buffer->used += sizeof size + size;
		if (unfinished) {
			*(uint32_t *)copy |= PENDING;
			held = copy;
		}
	} else {
		dropped++;
	}
	pthread_mutex_unlock(&lock);
	return copy;
}

static void finish(void)
{
	pthread_mutex_lock(&lock);
	if (held)
		*held &= ~PENDING;
	held = NULL;
	pthread_mutex_unlock(&lock);
}

static void drop(size_t count)
{
	dropped += count;
}

static bool is_tracing(void)
{
	return kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] && kinds[CUPTI_ACTIVITY_KIND_STREAM] &&
	       (kinds[CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER] || getenv("DOUBLE_NO_UNIFIED") ||
		getenv("CUTIDE_DUTY_CYCLE") || !kinds[CUPTI_ACTIVITY_KIND_OVERHEAD] ||
		flushes != flushes_at_start);
}

static void describe(void)
{
	static const char *const names[MAX_KINDS] = {
		[CUPTI_ACTIVITY_KIND_MEMCPY] = "copies",
		[CUPTI_ACTIVITY_KIND_MEMSET] = "memsets",
		[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] = "kernels",
		[CUPTI_ACTIVITY_KIND_OVERHEAD] = "overheads",
		[CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER] = "unified",
		[CUPTI_ACTIVITY_KIND_CUDA_EVENT] = "events",
		[CUPTI_ACTIVITY_KIND_SYNCHRONIZATION] = "waits",
		[CUPTI_ACTIVITY_KIND_MEMORY2] = "allocations",
	};
	bool any = false;
	for (int call = 0; call < DOUBLE_CALL_END; call++)
		any = any || runtime_calls[call] || driver_calls[call];
	for (int kind = 0; kind < MAX_KINDS; kind++) {
		any = any || kinds[kind];
		if (kinds[kind] && names[kind])
			printf("%s ", names[kind]);
	}
	if (runtime_calls[DOUBLE_LAUNCH] || kinds[CUPTI_ACTIVITY_KIND_RUNTIME])
		printf("calls ");
	if (torn)
		printf("torn ");
	puts(any ? "on" : attached ? "off" : touched ? "detached" : "untouched");
}

/* The bridge holds the subscription only to finalize, which mends a torn hook. */
static void refer_to_hook(atomic_int *hook, int change)
{
	if (change < 0 && !*hook)
		return;
	*hook += change;
	if (!*hook && last_stream.kind && !subscribed)
		torn = true;
}

static bool meets_busy_thread(CUpti_CallbackId call, const char *moment)
{
	const char *chosen = getenv("DOUBLE_BUSY_THREAD");
	return call == DOUBLE_GET_DEVICE && last_stream.kind && chosen && !strcmp(chosen, moment);
}

static void leave_query(void)
{
	if (listened[DOUBLE_GET_DEVICE])
		subscribers_callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, DOUBLE_GET_DEVICE,
				     &(CUpti_CallbackData){ .callbackSite = CUPTI_API_EXIT });
}

static bool hooks_queries(void)
{
	return hooks[DOUBLE_GET_DEVICE];
}

static unsigned count_flushes(void)
{
	return flushes;
}

static bool is_attached(void)
{
	return attached;
}

static unsigned count_finalizations(void)
{
	return finalizations;
}

/* Any call that needs CUPTI's state starts it. */
static void attach(void)
{
	if (!attached && double_freeze)
		double_freeze();
	attached = touched = true;
}

static void make_node(uint64_t id, uint64_t original)
{
	CUpti_GraphData graph = { .node = (CUgraphNode)id, .originalNode = (CUgraphNode)original };
	CUpti_ResourceData data = { .resourceDescriptor = &graph };
	if (enabled_callbacks & 1U << CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
		subscribers_callback(NULL, CUPTI_CB_DOMAIN_RESOURCE,
				     CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &data);
	if (original && enabled_callbacks & 1U << CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
		subscribers_callback(NULL, CUPTI_CB_DOMAIN_RESOURCE,
				     CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &data);
}

EXPORT const struct cupti_double cupti_double = {
	version,  submit,	 finish,	drop,	     is_tracing,
	describe, count_flushes, hooks_queries, is_attached, count_finalizations,
	make_node
};

/* The declarations fix the parameters, and the double needs few of them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
/* NOLINTBEGIN(misc-unused-parameters) */

CUptiResult cuptiFinalize(void)
{
	/* The real one would hold all calls up for the 2 s that these take to stop. */
	if (kinds[CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER])
		abort();
	/* A thread that is inside a hook of the real one may crash. */
	for (int call = 1; call < DOUBLE_CALL_END; call++)
		if (hooks[call] && call != DOUBLE_REMOVED)
			abort();
	/* An orphaned hook would go on writing to what this frees. */
	if (orphaned || in_hook)
		abort();
	double_freeze();
	pthread_mutex_lock(&lock);
	const char *kept = getenv("DOUBLE_KEPT_BUFFERS");
	static void *volatile leaked[32768];
	static size_t leaked_count;
	for (long left = kept ? strtol(kept, NULL, 10) : 0; left > 0; left--)
		request((uint8_t **)&leaked[leaked_count++], &(size_t){ 0 }, &(size_t){ 0 });
	for (int kind = 0; kind < MAX_KINDS; kind++)
		kinds[kind] = false;
	for (int call = 0; call < DOUBLE_CALL_END; call++) {
		hooks[call] = 0;
		runtime_calls[call] = driver_calls[call] = listened[call] = false;
	}
	launch_hook = 0;
	enabled_callbacks = 0;
	finalizations++;
	subscribed = shared_buffer = attached = false;
	pthread_mutex_unlock(&lock);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
	*id = (uint32_t)(uintptr_t)stream;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
	attach();
	/* The real one waits for a thread that a forked child lacks. */
	while (owner && owner != getpid())
		pause();
	/* With CUDA 13's default, a buffer for each thread, a flush can crash the program. */
	if (!flag && !shared_buffer && version() >= 130000)
		abort();
	pthread_mutex_lock(&lock);
	if (flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
		finish();
	if (!held)
		deliver(false);
	flushes++;
	pthread_mutex_unlock(&lock);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
	uint8_t *next = *record ? (uint8_t *)*record + ((size_t *)*record)[-1] : buffer;
	if (next + sizeof(size_t) > buffer + used || !*(size_t *)next)
		return CUPTI_ERROR_MAX_LIMIT_REACHED;
	if (*(uint32_t *)(next + sizeof(size_t)) & PENDING)
		return CUPTI_ERROR_INVALID_KIND;
	*record = (CUpti_Activity *)(next + sizeof(size_t));
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
					   CUpti_BuffersCallbackCompleteFunc on_complete)
{
	pthread_mutex_lock(&lock);
	request = on_request;
	complete = on_complete;
	owner = getpid();
	pthread_mutex_unlock(&lock);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
	static const char *const names[DOUBLE_CALL_END][2] = {
		[DOUBLE_LAUNCH] = { "__cudaLaunchKernel_ptsz_v13000", "cuLaunchKernel" },
		[DOUBLE_VERSION] = { "cudaDriverGetVersion_v3020", "cuDriverGetVersion" },
		[DOUBLE_COPY] = { "cudaMemcpyAsync_v3020", "cuMemcpyAsync" },
		[DOUBLE_MEMSET] = { "cudaMemsetAsync_v3020", "cuMemsetD8Async" },
		[DOUBLE_GRAPH_LAUNCH] = { "cudaGraphLaunch_v10000", "cuGraphLaunch" },
		[DOUBLE_SYNCHRONIZE] = { "cudaEventSynchronize_v3020", "cuEventSynchronize" },
		[DOUBLE_EVENT_RECORD] = { "cudaEventRecord_v3020", "cuEventRecord" },
		[DOUBLE_MALLOC] = { "cudaMalloc_v3020", "cuMemAlloc_v2" },
		[DOUBLE_RESET] = { "cudaDeviceReset_v3020", "cuDevicePrimaryCtxReset_v2" },
		[DOUBLE_QUERY] = { "cudaMemGetInfo_v3020", "cuMemGetInfo_v2" },
		[DOUBLE_GET_DEVICE] = { "cudaGetDevice_v3020", "cuCtxGetDevice" },
		[DOUBLE_POLL] = { "cudaStreamQuery_v3020", "cuStreamQuery" },
		[DOUBLE_HOST_FUNCTION] = { "cudaLaunchHostFunc_v10000", "cuLaunchHostFunc" },
		[DOUBLE_REMOVED] = { "cudaLaunch_v3020", "cuLaunch" },
	};
	if (id >= DOUBLE_CALL_END)
		return CUPTI_ERROR_INVALID_PARAMETER;
	*name = names[id][domain == CUPTI_CB_DOMAIN_DRIVER_API];
	return CUPTI_SUCCESS;
}

#ifndef DOUBLE_WITHOUT_CALL_LISTS
#define STARVING_NS (40 * NS_PER_MS)
static atomic_bool query_returned;

static void *take_processor(void *done)
{
	for (uint64_t end_ns = clock_now_ns() + STARVING_NS; clock_now_ns() < end_ns;)
		continue;
	*(atomic_bool *)done = true;
	return NULL;
}

/* The thread stays runnable, but another has its processor. */
static void starve(void)
{
	cpu_set_t one = { 0 };
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
	atomic_bool done = false;
	pthread_t other;
	pthread_create(&other, NULL, take_processor, &done);
	pthread_detach(other);
	(void)!nice(19);
	while (!done)
		sched_yield();
}

static void *query(void *unused)
{
	in_hook = true;
	leave_query();
	query_returned = true;
	starve();
	in_hook = false;
	return unused;
}

/* The thread ends up with the last reference, unless the subscriber holds it up. */
static void race_for_last_reference(void)
{
	pthread_t thread;
	query_returned = false;
	pthread_create(&thread, NULL, query, NULL);
	pthread_detach(thread);
	usleep(50000);
	orphaned = orphaned || query_returned;
}

EXPORT CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable)
{
	if (!enable && hooks[id] == 1 && meets_busy_thread(id, "removed"))
		race_for_last_reference();
	orphaned = orphaned || (enable && !hooks[id] && meets_busy_thread(id, "set"));
	refer_to_hook(&hooks[id], enable ? 1 : -1);
	/* Once there is a context, single calls can only be taken away. */
	runtime_calls[id] = enable && (runtime_calls[id] || !last_stream.kind);
	return id == DOUBLE_REMOVED ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t enable)
{
	driver_calls[id] = enable && (driver_calls[id] || !last_stream.kind);
	return id == DOUBLE_REMOVED ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}
#endif

static void switch_kind(CUpti_ActivityKind kind, bool on)
{
	attach();
	if (double_switch)
		double_switch(kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && !on);
	bool work = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
		    kind == CUPTI_ACTIVITY_KIND_MEMCPY || kind == CUPTI_ACTIVITY_KIND_MEMCPY2 ||
		    kind == CUPTI_ACTIVITY_KIND_MEMSET;
	/* A context takes a reference of its own, and never gives it back. */
	if (work && kinds[kind] != on)
		refer_to_hook(&launch_hook, !on ? -1 : last_stream.kind ? 2 : 1);
	if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
		flushes_at_start = flushes;
	kinds[kind] = on;
	for (int call = 1; call < DOUBLE_CALL_END; call++) {
		bool was_hooked = hooks[call];
		if (kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION ||
		    kind == CUPTI_ACTIVITY_KIND_DRIVER)
			refer_to_hook(&hooks[call], !on ? -1 : last_stream.kind ? 2 : 1);
		if (kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
			refer_to_hook(&hooks[call], on ? 2 : -1);
			runtime_calls[call] = on;
		}
		if (was_hooked != (hooks[call] > 0) &&
		    meets_busy_thread(call, on ? "set" : "removed"))
			orphaned = true;
		if (kind == CUPTI_ACTIVITY_KIND_DRIVER)
			driver_calls[call] = on;
	}
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
	switch_kind(kind, true);
	bool refused = kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && version() < 130000;
	return refused ? CUPTI_ERROR_INVALID_KIND : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
	pthread_mutex_lock(&lock);
	kinds[kind] = true;
	CUpti_ActivityStream stream = last_stream;
	if (kind == stream.kind)
		submit(&stream, sizeof stream, false);
	pthread_mutex_unlock(&lock);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
	switch_kind(kind, false);
	return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
					   uint32_t count)
{
	return getenv("DOUBLE_NO_UNIFIED") ? CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
	*count = atomic_exchange(&dropped, 0);
	return CUPTI_SUCCESS;
}

static void *walk_subscribers(void *began)
{
	uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + WALK_NS;
	in_hook = true;
	*(atomic_bool *)began = true;
	while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		continue;
	in_hook = false;
	return NULL;
}

/* A thread that is in a hook just then takes its call for one that the subscriber listens to. */
static void mislead_busy_thread(void)
{
	pthread_t thread;
	atomic_bool began = false;
	pthread_create(&thread, NULL, walk_subscribers, &began);
	pthread_detach(thread);
	while (!began)
		continue;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
			   void *user)
{
	attach();
	*subscriber = NULL;
	if (atomic_exchange(&subscribed, true))
		return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
	subscribers_callback = callback;
	if (launch_hook && meets_busy_thread(DOUBLE_GET_DEVICE, "subscribed"))
		mislead_busy_thread();
	return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
	/* The real one frees the list of subscribers from under a thread in a hook or callback. */
	if (in_hook || enabled_callbacks)
		abort();
	subscribed = false;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
				CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
		enabled_callbacks = (enabled_callbacks & ~(1U << id)) | enable << id;
	} else if (listened[id] != enable) {
		bool raced = !hooks[id] && meets_busy_thread(id, "set");
		refer_to_hook(&hooks[id], enable ? 1 : -1);
		listened[id] = enable;
		orphaned = orphaned || raced;
		if (raced)
			leave_query();
	}
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
	*id = (uintptr_t)node;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *number)
{
	*number = version();
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
	*timestamp = (uint64_t)time(NULL) * 1000000000;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
	*text = "CUPTI_ERROR_OF_THE_DOUBLE";
	return CUPTI_SUCCESS;
}

/* With one, some releases lose the times of kernels. */
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback)
{
	abort();
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
	if ((int)attribute == PER_THREAD_BUFFER)
		shared_buffer = !*(uint8_t *)value;
	/* A context keeps the device buffers that it has. */
	if (attribute == CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED && !last_stream.kind)
		pinned = *(uint8_t *)value;
	return CUPTI_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
