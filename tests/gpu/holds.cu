/* Waits by polling, and makes the calls that hold a stream without being GPU work. */
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <unistd.h>

#define MS 1000000ULL
#define CHECK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(1)) : (void)0)

__global__ void busy(unsigned long long duration_ns)
{
	unsigned long long start, now;
	asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
	while (now - start < duration_ns);
}

static int naps;

static void nap(void *count)
{
	usleep(2000);
	++*(int *)count;
}

static void poll(cudaStream_t stream)
{
	cudaEvent_t event;
	CHECK(cudaEventCreate(&event));
	busy<<<1, 1, 0, stream>>>(500 * MS);
	while (cudaStreamQuery(stream) == cudaErrorNotReady)
		continue;
	busy<<<1, 1, 0, stream>>>(20 * MS);
	CHECK(cudaEventRecord(event, stream));
	while (cuEventQuery(event) == CUDA_ERROR_NOT_READY)
		usleep(100);
}

static void run_host_functions(cudaStream_t stream)
{
	busy<<<1, 1, 0, stream>>>(MS);
	CHECK(cudaLaunchHostFunc(stream, nap, &naps));
	CHECK(cuLaunchHostFunc(stream, nap, &naps));
	CHECK(cudaStreamAddCallback(
		stream, [](cudaStream_t, cudaError_t, void *count) { nap(count); }, &naps, 0));
	busy<<<1, 1, 0, stream>>>(MS);
	CHECK(cudaStreamSynchronize(stream));
}

/* The host function in it runs twice. */
static void update_graph(cudaStream_t stream)
{
	cudaGraph_t graph;
	cudaGraphExec_t runnable;
	cudaGraphExecUpdateResultInfo result;
	CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	CHECK(cudaLaunchHostFunc(stream, nap, &naps));
	CHECK(cudaStreamEndCapture(stream, &graph));
	CHECK(cudaGraphInstantiate(&runnable, graph));
	CHECK(cudaGraphLaunch(runnable, stream));
	CHECK(cudaGraphExecUpdate(runnable, graph, &result));
	CHECK(cudaGraphLaunch(runnable, stream));
}

static void order(cudaStream_t stream)
{
	CUcontext context;
	CUevent event;
	CUlibrary library;
	CUstreamBatchMemOpParams write = {};
	write.writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
	CHECK(cuMemAlloc(&write.writeValue.address, 4));
	CHECK(cuStreamBatchMemOp(stream, 1, &write, 0));
	CHECK(cuCtxGetCurrent(&context));
	CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
#if CUDA_VERSION >= 12050
	CHECK(cuCtxRecordEvent(context, event));
	CHECK(cuCtxWaitEvent(context, event));
#endif
	CHECK(cuLibraryLoadData(&library, ".version 8.0\n.target sm_75\n.address_size 64\n",
				nullptr, nullptr, 0, nullptr, nullptr, 0));
}

int main()
{
	cudaStream_t stream;
	CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	poll(stream);
	run_host_functions(stream);
	update_graph(stream);
	order(stream);
	CHECK(cudaDeviceSynchronize());
	printf("%d naps\n", naps);
}
