/*
 * What CUPTI costs by itself: an injection library that asks for the records that the bridge asks
 * for, and drops them unread. It shares no code with the bridge, so that it shares none of its
 * costs. BARE_CUPTI_LEVEL=gpu leaves out what `cutide record --level gpu` leaves out.
 */
#include <cupti.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define BUFFER_BYTES ((size_t)512 << 10)
#define DRIVER_PATIENCE_MS 60000
#define CHECK(call) check(call, #call)

static const CUpti_ActivityKind gpu_kinds[] = {
	CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
	CUPTI_ACTIVITY_KIND_MEMCPY2,	       CUPTI_ACTIVITY_KIND_MEMSET,
	CUPTI_ACTIVITY_KIND_CONTEXT,	       CUPTI_ACTIVITY_KIND_STREAM,
};
static const CUpti_ActivityKind host_kinds[] = {
	CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
	CUPTI_ACTIVITY_KIND_MEMORY2,
	CUPTI_ACTIVITY_KIND_OVERHEAD,
};
/* Of the bridge's calls, those that a timed loop can make. */
static const char *const calls[] = {
	"*Launch*", "*Memcpy*",	     "*Memset*",      "*Malloc*",    "*MemAlloc*",
	"*Free*",   "*Synchronize*", "*EventRecord*", "*WaitEvent*",
};

static atomic_size_t dropped_bytes;

__attribute__((visibility("default"))) int InitializeInjection(void);

/* A baseline that traces less than it should must give no figure. */
static void check(CUptiResult result, const char *call)
{
	if (result == CUPTI_SUCCESS)
		return;
	fprintf(stderr, "bare CUPTI: error %d from %s\n", result, call);
	_exit(EXIT_FAILURE);
}

static void CUPTIAPI on_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
	*buffer = malloc(BUFFER_BYTES);
	*size = *buffer ? BUFFER_BYTES : 0;
	*max_records = 0;
}

static void CUPTIAPI on_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
				 size_t valid_size)
{
	(void)context, (void)stream, (void)size;
	dropped_bytes += valid_size;
	free(buffer);
}

static void report(void)
{
	cuptiActivityFlushAll(0);
	fprintf(stderr, "bare CUPTI dropped %zu bytes\n", (size_t)dropped_bytes);
}

static void enable_calls(CUpti_CallbackDomain domain,
			 CUptiResult (*enable)(CUpti_CallbackId, uint8_t))
{
	const char *name = NULL;
	for (CUpti_CallbackId id = 1; cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS;
	     id++)
		for (size_t i = 0; name && i < COUNT(calls); i++)
			if (fnmatch(calls[i], name, 0) == 0)
				enable(id, 1);
}

/* Possible only once cuInit() has returned, and not on every platform. */
static void *enable_unified_memory(void *unused)
{
	CUpti_ActivityUnifiedMemoryCounterConfig configs[] = {
		{ .kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD },
		{ .kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH },
		{ .kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT },
		{ .kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT },
	};
	for (size_t i = 0; i < COUNT(configs); i++) {
		configs[i].scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
		configs[i].enable = 1;
	}
	__typeof__(cuDeviceGetCount) *count_devices =
		dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuDeviceGetCount");
	for (int waited_ms = 0, devices = 0; waited_ms < DRIVER_PATIENCE_MS; waited_ms++) {
		CUptiResult result = count_devices(&devices) == CUDA_SUCCESS
					     ? cuptiActivityConfigureUnifiedMemoryCounter(
						       configs, COUNT(configs))
					     : CUPTI_ERROR_NOT_READY;
		if (result == CUPTI_SUCCESS)
			cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
		if (result != CUPTI_ERROR_NOT_READY && result != CUPTI_ERROR_NOT_INITIALIZED)
			break;
		usleep(1000);
	}
	return unused;
}

int InitializeInjection(void)
{
	CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER,
					&(size_t){ 1 }, &(uint8_t){ 0 }));
	CHECK(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
	CHECK(cuptiActivityRegisterCallbacks(on_request, on_complete));
	for (size_t i = 0; i < COUNT(gpu_kinds); i++)
		CHECK(cuptiActivityEnable(gpu_kinds[i]));
	atexit(report);

	const char *level = getenv("BARE_CUPTI_LEVEL");
	if (level && strcmp(level, "gpu") == 0)
		return 1;
	for (size_t i = 0; i < COUNT(host_kinds); i++)
		CHECK(cuptiActivityEnable(host_kinds[i]));
	/* CUDA 12 refuses this kind, and records events with the waits. */
	cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CUDA_EVENT);
	enable_calls(CUPTI_CB_DOMAIN_RUNTIME_API, cuptiActivityEnableRuntimeApi);
	enable_calls(CUPTI_CB_DOMAIN_DRIVER_API, cuptiActivityEnableDriverApi);
	pthread_t thread;
	if (pthread_create(&thread, NULL, enable_unified_memory, NULL) == 0)
		pthread_detach(thread);
	return 1;
}
