/*
 * Makes CUPTI write each kind of record that the bridge reads, with sizes that tell the operations
 * apart. Prints, as JSON, what CUDA events and its own clock measured.
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <unistd.h>

#define CHECK(call)                                                                    \
	do {                                                                           \
		cudaError_t error = (call);                                            \
		if (error != cudaSuccess) {                                            \
			fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
			exit(1);                                                       \
		}                                                                      \
	} while (0)

static const size_t LARGE_BYTES = 256 << 20, MANAGED_BYTES = 8 << 20;
static char *device, *pinned, *pageable;
static cudaStream_t first, second;

extern "C" __global__ void linger(unsigned long long duration_ns)
{
	unsigned long long start, now;
	asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
	while (now - start < duration_ns);
}

extern "C" __global__ void touch(char *bytes, size_t count)
{
	for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
	     i += gridDim.x * blockDim.x)
		bytes[i]++;
}

static long long now_ns()
{
	timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void copies()
{
	CHECK(cudaMemcpy(device, pageable, 1001, cudaMemcpyHostToDevice));
	CHECK(cudaMemcpy(pageable, device, 1002, cudaMemcpyDeviceToHost));
	CHECK(cudaMemcpyAsync(device, pinned, 1003, cudaMemcpyHostToDevice, first));
	CHECK(cudaMemcpyAsync(pinned, device, 1004, cudaMemcpyDeviceToHost, first));
	CHECK(cudaMemcpyAsync(device + 4096, device, 1005, cudaMemcpyDeviceToDevice, first));
	CHECK(cudaMemsetAsync(device, 0, 1006, first));

	cudaArray_t array;
	cudaChannelFormatDesc format = cudaCreateChannelDesc<char>();
	CHECK(cudaMallocArray(&array, &format, 64, 16));
	CHECK(cudaMemcpy2DToArray(array, 0, 0, pageable, 64, 64, 16, cudaMemcpyHostToDevice));
	CHECK(cudaFreeArray(array));

	void *pooled;
	CHECK(cudaMallocAsync(&pooled, 1007, first));
	CHECK(cudaFreeAsync(pooled, first));
	CHECK(cudaHostRegister(pageable, 8192, cudaHostRegisterDefault));
	CHECK(cudaHostUnregister(pageable));
#if CUDART_VERSION >= 13000
	void *to[] = { device, device + 8192, device + 16384 };
	const void *from[] = { pinned, pinned + 8192, pinned + 16384 };
	size_t sizes[] = { 2000, 2000, 2000 }, index = 0;
	cudaMemcpyAttributes attributes = {};
	attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
	CHECK(cudaMemcpyBatchAsync(to, from, sizes, 3, &attributes, &index, 1, first));
#endif
	CHECK(cudaStreamSynchronize(first));
}

static void graph()
{
	cudaGraph_t captured;
	cudaGraphExec_t ready;
	CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
	CHECK(cudaMemcpyAsync(device, pinned, 3001, cudaMemcpyHostToDevice, first));
	touch<<<3, 32, 0, first>>>(device, 3001);
	/* Outlasts a flush, which must not break the capture. */
	usleep(250000);
	touch<<<3, 32, 0, first>>>(device, 3001);
	CHECK(cudaStreamEndCapture(first, &captured));
	CHECK(cudaGraphInstantiate(&ready, captured, 0));
	for (int i = 0; i < 4; i++)
		CHECK(cudaGraphLaunch(ready, first));
	CHECK(cudaStreamSynchronize(first));
}

static void dependencies()
{
	cudaEvent_t event;
	CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
	for (int i = 0; i < 2; i++) {
		linger<<<1, 1, 0, first>>>(200000);
		CHECK(cudaEventRecord(event, first));
		CHECK(cudaStreamWaitEvent(second, event));
	}
	CHECK(cudaLaunchHostFunc(
		second, [](void *) {}, nullptr));
	while (cudaEventQuery(event) == cudaErrorNotReady)
		continue;
	CHECK(cudaEventSynchronize(event));
	CHECK(cudaDeviceSynchronize());
}

static void unified()
{
	size_t free_bytes, total_bytes;
	CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
	CHECK(free_bytes > 4 * MANAGED_BYTES ? cudaSuccess : cudaErrorMemoryAllocation);
	char *managed;
	CHECK(cudaMallocManaged(&managed, MANAGED_BYTES));
	for (int prefetch = 0; prefetch < 2; prefetch++) {
		memset(managed, 1, MANAGED_BYTES);
#if CUDART_VERSION >= 13000
		cudaMemLocation gpu = { cudaMemLocationTypeDevice, 0 };
		if (prefetch)
			CHECK(cudaMemPrefetchAsync(managed, MANAGED_BYTES, gpu, 0, first));
#else
		if (prefetch)
			CHECK(cudaMemPrefetchAsync(managed, MANAGED_BYTES, 0, first));
#endif
		touch<<<64, 256, 0, first>>>(managed, MANAGED_BYTES);
		CHECK(cudaStreamSynchronize(first));
	}
	CHECK(cudaFree(managed));
}

/* Behind a first kernel, so that the events do not time the host's calls. */
static void timed()
{
	cudaEvent_t marks[3];
	for (cudaEvent_t &mark : marks)
		CHECK(cudaEventCreate(&mark));
	linger<<<1, 1, 0, first>>>(2000000);
	CHECK(cudaEventRecord(marks[0], first));
	CHECK(cudaMemcpyAsync(device, pinned, LARGE_BYTES, cudaMemcpyHostToDevice, first));
	CHECK(cudaEventRecord(marks[1], first));
	/* Long enough to hold buffers back through many flushes. */
	linger<<<2, 1, 0, first>>>(700000000);
	CHECK(cudaEventRecord(marks[2], first));
	CHECK(cudaStreamSynchronize(first));
	float copy_ms, kernel_ms;
	CHECK(cudaEventElapsedTime(&copy_ms, marks[0], marks[1]));
	CHECK(cudaEventElapsedTime(&kernel_ms, marks[1], marks[2]));
	printf("\"copy_ns\": %.0f, \"kernel_ns\": %.0f, ", copy_ms * 1e6, kernel_ms * 1e6);
}

int main()
{
	/* A call that is not traced creates the first context. */
	size_t free_bytes, total_bytes;
	long long start_ns = now_ns();
	CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
	printf("{ \"first_call\": [%lld, %lld], ", start_ns, now_ns());
	CHECK(cudaMalloc(&device, LARGE_BYTES));
	CHECK(cudaMallocHost(&pinned, LARGE_BYTES));
	pageable = (char *)calloc(1, 8192);
	CHECK(cudaStreamCreate(&first));
	CHECK(cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, -1));
	copies();
	graph();
	dependencies();
	unified();
	timed();

	CHECK(cudaDeviceReset());
	start_ns = now_ns();
	CHECK(cudaSetDevice(0));
	printf("\"after_reset\": [%lld, %lld] }\n", start_ns, now_ns());
	linger<<<5, 1>>>(1000);
	CHECK(cudaDeviceSynchronize());
	free(pageable);
}
