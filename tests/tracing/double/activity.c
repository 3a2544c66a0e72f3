#include "tests/tracing/double/activity.h"

#include <unistd.h>

#include "tracepoints/process/clock.h"

#define STREAM 7
#define SUBMIT(record) submit(&(record), sizeof(record), false)

static uint32_t correlation, error;
static CUpti_ActivityKernel9 *running;

static void *submit(const void *record, size_t size, bool unfinished)
{
	return double_tracer ? double_tracer->submit(record, size, unfinished) : NULL;
}

/* Appends `tail` if the version is 12.8 or later, where these records have more fields. */
static void submit_grown(const void *record, size_t size, const uint64_t *tail, size_t tail_size)
{
	uint64_t whole[32];
	memcpy(whole, record, size);
	memcpy((char *)whole + size, tail, tail_size);
	bool grown = double_tracer && double_tracer->version() >= 26;
	submit(whole, size + (grown ? tail_size : 0), false);
}

static uint64_t now(void)
{
	return clock_read_ns(CLOCK_REALTIME);
}

/* Spins for that long, and returns the time at which it began. */
static uint64_t spend(uint64_t duration_ns)
{
	uint64_t start = now();
	while (now() < start + duration_ns)
		continue;
	return start;
}

static void submit_call(CUpti_CallbackId id, uint64_t start)
{
	CUpti_ActivityAPI record = {
		CUPTI_ACTIVITY_KIND_RUNTIME, id,	  start, now(), (uint32_t)getpid(),
		(uint32_t)gettid(),	     correlation, error
	};
	SUBMIT(record);
}

void activity_call(CUpti_CallbackId id, uint64_t start)
{
	/* CUPTI numbers the calls anew each time that it starts. */
	static unsigned finalizations;
	if (double_tracer && finalizations != double_tracer->finalizations()) {
		finalizations = double_tracer->finalizations();
		correlation = 0;
	}
	correlation++;
	submit_call(id, start);
}

void activity_skip_correlations(uint32_t count)
{
	correlation += count;
}

uint32_t activity_next_correlation(void)
{
	return correlation + 1;
}

static void call(CUpti_CallbackId id)
{
	activity_call(id, spend(100));
}

void activity_poll(uint64_t count, uint64_t pause_us)
{
	for (error = CUDA_ERROR_NOT_READY; count > 1; count--) {
		call(DOUBLE_POLL);
		spend(pause_us * 1000);
	}
	error = 0;
	uint64_t start = spend(100);
	CUpti_ActivitySynchronization wait = {
		CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
		CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
		start,
		start + 100,
		correlation + 1,
		1,
		STREAM,
		UINT32_MAX
	};
	submit_grown(&wait, sizeof wait, (uint64_t[]){ 0, 0 }, 2 * sizeof(uint64_t));
	activity_call(DOUBLE_POLL, start);
}

void activity_create_context(void (*meanwhile)(void))
{
	uint64_t start = spend(2 * NS_PER_MS);
	CUpti_ActivityStream stream = { CUPTI_ACTIVITY_KIND_STREAM,
					1,
					STREAM,
					0,
					CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL,
					++correlation };
	SUBMIT(stream);
	CUpti_ActivityContext context = { CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = 1 };
	SUBMIT(context);
	meanwhile();
	submit_call(DOUBLE_QUERY, start);
}

static CUpti_ActivityKernel9 kernel(const char *name, uint64_t start, uint64_t duration_ns)
{
	return (CUpti_ActivityKernel9){ CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
					.start = start,
					.end = start + duration_ns,
					.contextId = 1,
					.streamId = STREAM,
					.correlationId = correlation,
					.name = name,
					.gridX = 70000,
					.gridY = 2,
					.gridZ = 3,
					.blockX = 128,
					.blockY = 4,
					.blockZ = 1,
					.registersPerThread = 40,
					.staticSharedMemory = 1000,
					.dynamicSharedMemory = 24,
					.localMemoryPerThread = 16 };
}

void activity_kernel(const char *name, uint64_t duration_ns)
{
	call(DOUBLE_LAUNCH);
	CUpti_ActivityKernel9 record = kernel(name, spend(duration_ns), duration_ns);
	SUBMIT(record);
}

void activity_stuck(uint64_t kernels)
{
	call(DOUBLE_LAUNCH);
	for (uint32_t id = correlation; kernels; kernels--) {
		CUpti_ActivityKernel9 record = kernel("stuck", spend(10), 10);
		record.correlationId = id;
		SUBMIT(record);
		if (kernels % 10 == 0)
			activity_kernel("sound", 10);
	}
}

void activity_graph(uint64_t kernels)
{
	call(DOUBLE_GRAPH_LAUNCH);
	for (uint64_t node = 0; node < kernels; node++) {
		CUpti_ActivityKernel9 record = kernel("node", spend(10), 10);
		record.graphId = 2;
		record.graphNodeId = (UINT64_C(2) << 32) + node;
		SUBMIT(record);
	}
}

void activity_start_kernel(void)
{
	call(DOUBLE_LAUNCH);
	CUpti_ActivityKernel9 record = kernel("running", 0, 0);
	running = submit(&record, sizeof record, true);
}

void activity_finish(void)
{
	if (!running)
		return;
	running->start = spend(1000);
	running->end = running->start + 1000;
	double_tracer->finish();
}

void activity_fail(const char *name)
{
	call(DOUBLE_LAUNCH);
	CUpti_ActivityKernel9 record = kernel(name, 0, 0);
	SUBMIT(record);
	error = CUDA_ERROR_ILLEGAL_ADDRESS;
	call(DOUBLE_SYNCHRONIZE);
}

void activity_reset(void)
{
	call(DOUBLE_RESET);
	error = 0;
}

static void copy(bool to_device, uint64_t bytes, uint64_t duration_ns, uint64_t count)
{
	call(DOUBLE_COPY);
	uint64_t start = spend(duration_ns);
	CUpti_ActivityMemcpy5 record = {
		CUPTI_ACTIVITY_KIND_MEMCPY,
		to_device ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
		to_device ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
		to_device ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
		CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC,
		bytes,
		start,
		start + duration_ns,
		.contextId = 1,
		.streamId = STREAM,
		.correlationId = correlation
	};
	submit_grown(&record, sizeof record, &count, sizeof count);
}

void activity_copy(bool to_device, uint64_t bytes, uint64_t duration_ns)
{
	copy(to_device, bytes, duration_ns, 1);
}

static void sample_work(void)
{
	copy(true, 6000, 100, 3);

	call(DOUBLE_COPY);
	uint64_t start = spend(100);
	CUpti_ActivityMemcpyPtoP4 peer = { CUPTI_ACTIVITY_KIND_MEMCPY2,
					   CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
					   CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
					   CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
					   0,
					   4000,
					   start,
					   start + 100,
					   .contextId = 1,
					   .streamId = STREAM,
					   .srcDeviceId = 1,
					   .dstDeviceId = 0,
					   .correlationId = correlation };
	SUBMIT(peer);

	call(DOUBLE_MEMSET);
	start = spend(100);
	CUpti_ActivityMemset4 fill = { CUPTI_ACTIVITY_KIND_MEMSET,
				       0,
				       512,
				       start,
				       start + 100,
				       .contextId = 1,
				       .streamId = STREAM,
				       .correlationId = correlation,
				       .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE };
	SUBMIT(fill);
}

static void sample_waits(void)
{
	call(DOUBLE_EVENT_RECORD);
	CUpti_ActivityCudaEvent event = { CUPTI_ACTIVITY_KIND_CUDA_EVENT, correlation, 1, STREAM,
					  5 };
	submit_grown(&event, sizeof event, (uint64_t[]){ 0, 0, 0, 9 }, 4 * sizeof(uint64_t));

	call(DOUBLE_SYNCHRONIZE);
	uint64_t start = spend(100);
	CUpti_ActivitySynchronization wait = {
		CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
		CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE,
		start,
		start + 100,
		correlation,
		1,
		UINT32_MAX,
		5
	};
	submit_grown(&wait, sizeof wait, (uint64_t[]){ 9, 0 }, 2 * sizeof(uint64_t));

	CUpti_ActivityOverhead overhead = { CUPTI_ACTIVITY_KIND_OVERHEAD,
					    CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER,
					    CUPTI_ACTIVITY_OBJECT_THREAD,
					    { .pt = { (uint32_t)getpid(), (uint32_t)gettid() } },
					    start,
					    start + 50 };
	SUBMIT(overhead);
}

static void sample_memory(void)
{
	call(DOUBLE_MALLOC);
	CUpti_ActivityMemory3 allocation = { CUPTI_ACTIVITY_KIND_MEMORY2,
					     CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
					     CUPTI_ACTIVITY_MEMORY_KIND_MANAGED,
					     correlation,
					     0x7f0000000000,
					     65536,
					     now() };
	SUBMIT(allocation);

	uint64_t start = spend(100);
	CUpti_ActivityUnifiedMemoryCounter2 counters[] = {
		{ .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
		  4096,
		  start,
		  start + 100,
		  .dstId = 1,
		  .flags = CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_PREFETCH },
		{ .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
		  6,
		  start,
		  start + 100,
		  .srcId = 1 },
		{ .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
		  0x401000,
		  start },
	};
	for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
		counters[i].kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
		SUBMIT(counters[i]);
	}
}

void activity_sampler(void)
{
	call(DOUBLE_QUERY);
	sample_work();
	sample_waits();
	sample_memory();
}
