/*
 * The rest of the stand-in for libcuda: a GPU whose kernels take time or wait for the host, and
 * what tells whether it is idle. Where the real one would deadlock or spoil a capture, it aborts.
 * DOUBLE_FREEZE_MS sets how long CUPTI takes to start and to be finalized.
 */
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/tracing/double/activity.h"
#include "tracepoints/process/clock.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
/* NOLINTBEGIN(misc-unused-parameters) */

#define PRIMARY ((CUcontext)1)
#define CAPTURED_GRAPH (UINT64_C(1) << 32)
#define FREEZE_US 3000
#define SWITCH_US 200
#define QUEUE_NS (300 * NS_PER_MS)

/* The work that had been issued at some moment. */
struct CUevent_st {
	uint64_t waiters, busy_until_ns;
};

static _Atomic uint64_t waiters, released, busy_until_ns, captured_nodes;
static _Atomic(CUcontext) waiters_context = PRIMARY;
static _Thread_local CUcontext current = PRIMARY;
static atomic_bool frozen, capturing, creating, launching_graph;
static atomic_bool loading, loading_in_call, has_loaded;
static struct {
	CUhostFn function;
	void *data;
} queued;

static void check(bool harmed, const char *how)
{
	if (!harmed)
		return;
	fprintf(stderr, "the double: %s\n", how);
	abort();
}

void double_freeze(void)
{
	frozen = true;
	check(waiters != released, "CUPTI waits for a kernel that waits for the host");
	check(clock_now_ns() < busy_until_ns, "CUPTI holds all calls up while the GPU is busy");
	check(capturing || creating, "CUPTI came or went in a capture, or as a context was made");
	check(loading, "CUPTI came or went as a kernel was loaded");
	const char *slow_ms = getenv("DOUBLE_FREEZE_MS");
	usleep(slow_ms ? (useconds_t)strtoul(slow_ms, NULL, 10) * 1000 : FREEZE_US);
	frozen = false;
}

void double_switch(bool locks)
{
	check(locks && launching_graph, "CUPTI and the launch of a graph wait for each other");
	/* A call that is let through too early then has the time to begin. */
	if (has_loaded)
		usleep(SWITCH_US);
	/* The real one can hang at any switch beside a private load too, if far more rarely. */
	check(loading_in_call || (locks && loading && double_tracer->version() < 130001),
	      "CUPTI and the loading of a kernel wait for each other");
	check(creating, "a kind was switched as a context was made");
}

void double_release(void)
{
	released = waiters;
}

void double_load(unsigned duration_ms)
{
	check(frozen, "a kernel was loaded while CUPTI waited for the GPU");
	loading = has_loaded = true;
	usleep(duration_ms * 1000);
	loading = false;
}

/* Takes `library` milliseconds. */
CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
	loading_in_call = true;
	double_load((unsigned)(uintptr_t)library);
	loading_in_call = false;
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
			unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
			CUstream stream, void **parameters, void **extra)
{
	check(frozen, "a launch slipped in while CUPTI waited for the GPU");
	check(grid_x != 1 || block_z != 6 || shared_bytes != 7 || extra, "arguments were changed");
	if (capturing && double_tracer)
		double_tracer->make_node(CAPTURED_GRAPH + captured_nodes++, 0);
	uint64_t duration_ns = *(uint64_t *)parameters[0];
	if (duration_ns == DOUBLE_UNTIL_RELEASED) {
		waiters_context = current;
		waiters++;
		return CUDA_SUCCESS;
	}
	while (busy_until_ns > clock_now_ns() + QUEUE_NS)
		usleep(100);
	uint64_t now_ns = clock_now_ns();
	if (duration_ns)
		busy_until_ns = (busy_until_ns > now_ns ? busy_until_ns : now_ns) + duration_ns;
	return CUDA_SUCCESS;
}

/* Takes `graph` milliseconds, as if the queue were full. */
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream)
{
	launching_graph = true;
	usleep((useconds_t)(uintptr_t)graph * 1000);
	launching_graph = false;
	const struct cupti_double *tracer = double_tracer;
	bool attached = tracer && tracer->is_attached();
	/* As under CUPTI 13.0. */
	static enum {
		UNTOUCHED,
		TRACED,
		STALE
	} state;
	static unsigned finalizations;
	if (tracer && finalizations != tracer->finalizations()) {
		check(state == STALE, "a graph faulted after CUPTI was finalized");
		finalizations = tracer->finalizations();
		state = UNTOUCHED;
	}
	if (attached)
		state = tracer->is_tracing() ? TRACED : state == UNTOUCHED ? UNTOUCHED : STALE;
	return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
	queued.function = function;
	queued.data = data;
	return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
	if (queued.function)
		queued.function(queued.data);
	queued.function = NULL;
	return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
	check(frozen, "a capture began while CUPTI waited for the GPU");
	capturing = true;
	return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
	capturing = false;
	return CUDA_SUCCESS;
}

/* Its nodes get the ids that activity_graph() uses. */
CUresult cuGraphInstantiateWithFlags(CUgraphExec *instance, CUgraph graph, unsigned long long flags)
{
	for (uint64_t node = 0; double_tracer && node < captured_nodes; node++)
		double_tracer->make_node(2 * CAPTURED_GRAPH + node, CAPTURED_GRAPH + node);
	return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
	*status = capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
	return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
	*context = PRIMARY;
	return CUDA_SUCCESS;
}

/* Takes `flags` milliseconds. */
EXPORT CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
	creating = true;
	usleep(flags * 1000);
	*context = current = (CUcontext)2;
	creating = false;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	*context = PRIMARY;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
	return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
	return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
	*device = 0;
	return CUDA_SUCCESS;
}

/* As the real ones do, events belong to the driver until they are destroyed. */
CUresult cuEventCreate(CUevent *event, unsigned flags)
{
	static struct CUevent_st events[16];
	static size_t count;
	*event = &events[count++ % (sizeof events / sizeof *events)];
	return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
	return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
	check(capturing, "a capture was spoilt");
	*event = (struct CUevent_st){ context == waiters_context ? waiters : 0, busy_until_ns };
	return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
	bool done = released >= event->waiters && clock_now_ns() >= event->busy_until_ns;
	return done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
			  CUdriverProcAddressQueryResult *status)
{
	*function = strcmp(name, "cuLaunchKernel") == 0	    ? (void *)cuLaunchKernel
		    : strcmp(name, "cuGetProcAddress") == 0 ? (void *)cuGetProcAddress
							    : NULL;
	return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
/* NOLINTEND(misc-unused-parameters) */
