/*
 * Keeps a GPU busy for seconds in three ways, and prints as JSON what it did: in steps that it
 * waits for, with a queue that never drains, and with one long kernel. Times are the kernels' own
 * orders.
 */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#define CHECK(call)                                                                  \
	do {                                                                         \
		cudaError_t result = (call);                                         \
		if (result != cudaSuccess) {                                         \
			fprintf(stderr, #call ": %s\n", cudaGetErrorString(result)); \
			exit(1);                                                     \
		}                                                                    \
	} while (0)

constexpr size_t BYTES = 64 << 20;
constexpr int STEPS = 400, QUEUED = 500, DEPTH = 4;
constexpr uint64_t SHORT_NS = 5000000, LONG_NS = 3000000000;

__global__ void last(uint64_t duration_ns)
{
	uint64_t start_ns, now_ns;
	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start_ns));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
	while (now_ns - start_ns < duration_ns);
}

static double now_s()
{
	timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

int main()
{
	void *host, *device;
	cudaStream_t computing, copying;
	cudaEvent_t done[DEPTH];
	CHECK(cudaMallocHost(&host, BYTES));
	CHECK(cudaMalloc(&device, BYTES));
	CHECK(cudaStreamCreate(&computing));
	CHECK(cudaStreamCreate(&copying));
	for (cudaEvent_t &event : done)
		CHECK(cudaEventCreate(&event));

	for (int i = 0; i < STEPS; i++) {
		last<<<1, 1, 0, computing>>>(SHORT_NS);
		CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, copying));
		CHECK(cudaDeviceSynchronize());
	}
	double queue_s = now_s();
	for (int i = 0; i < QUEUED; i++) {
		CHECK(cudaEventSynchronize(done[i % DEPTH]));
		last<<<1, 1, 0, computing>>>(SHORT_NS);
		CHECK(cudaEventRecord(done[i % DEPTH], computing));
	}
	CHECK(cudaDeviceSynchronize());
	double long_s = now_s();
	last<<<1, 1, 0, computing>>>(LONG_NS);
	CHECK(cudaDeviceSynchronize());
	printf("{\"kernels\": %d, \"copies\": %d, \"bytes\": %zu, \"compute_ns\": %ju, "
	       "\"queue_s\": %f, \"long_s\": %f, \"end_s\": %f}\n",
	       STEPS + QUEUED + 1, STEPS, STEPS * BYTES,
	       (uintmax_t)((STEPS + QUEUED) * SHORT_NS + LONG_NS), queue_s, long_s, now_s());
	return 0;
}
