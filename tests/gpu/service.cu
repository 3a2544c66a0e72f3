/*
 * A CUDA program that runs on and does as each line of its input says, answering each with a line.
 *
 *   ticks N      N short kernels, and waits for them
 *   busy MS      keeps two kernels of 2 ms in the queue for that long
 *   linger MS    launches a kernel that runs for that long, on a stream of its own
 *   copy | queue | free | load
 *                waits for that kernel inside a copy, a launch, cudaFree or a kernel's loading
 *   wait | reset | fail | crash
 */
#include <cassert>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>

#define MORE_THAN_A_QUEUE 5000

static __device__ int answer;

static __device__ void spin(unsigned long long duration_ns)
{
	unsigned long long start, now;
	asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
	while (now - start < duration_ns);
}

__global__ void tick()
{
}

__global__ void work()
{
	spin(2000000);
}

__global__ void linger(unsigned long long duration_ns)
{
	spin(duration_ns);
}

__global__ void unloaded()
{
	answer++;
}

__global__ void refuse(bool pleased)
{
	assert(pleased);
}

static cudaStream_t usual, aside;

static void prepare()
{
	cudaStreamCreateWithFlags(&usual, cudaStreamNonBlocking);
	cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking);
	/* Loading a kernel would wait for one that runs. */
	cudaFuncAttributes attributes;
	for (void *kernel : { (void *)tick, (void *)work, (void *)linger, (void *)refuse })
		cudaFuncGetAttributes(&attributes, kernel);
	void *address;
	cudaGetSymbolAddress(&address, answer);
}

static void stay_busy(int duration_ms)
{
	cudaEvent_t done[2];
	for (cudaEvent_t &event : done)
		cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
	auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(duration_ms);
	for (int i = 0; std::chrono::steady_clock::now() < end; i++) {
		cudaEventSynchronize(done[i % 2]);
		work<<<1, 1, 0, usual>>>();
		cudaEventRecord(done[i % 2], usual);
	}
	for (cudaEvent_t event : done)
		cudaEventDestroy(event);
}

static cudaError_t obey(const char *word, int number)
{
	if (!strcmp(word, "ticks")) {
		for (int i = 0; i < number; i++)
			tick<<<1, 1, 0, usual>>>();
		return cudaStreamSynchronize(usual);
	}
	if (!strcmp(word, "busy")) {
		stay_busy(number);
		return cudaStreamSynchronize(usual);
	}
	if (!strcmp(word, "linger")) {
		linger<<<1, 1, 0, aside>>>(number * 1000000ULL);
		return cudaGetLastError();
	}
	if (!strcmp(word, "copy")) {
		cudaMemcpyFromSymbolAsync(&number, answer, sizeof number, 0, cudaMemcpyDeviceToHost,
					  aside);
	} else if (!strcmp(word, "queue")) {
		for (int i = 0; i < MORE_THAN_A_QUEUE; i++)
			tick<<<1, 1, 0, aside>>>();
	} else if (!strcmp(word, "free")) {
		void *memory;
		cudaMalloc(&memory, 1 << 20);
		cudaFree(memory);
	} else if (!strcmp(word, "load")) {
		unloaded<<<1, 1, 0, usual>>>();
	} else if (!strcmp(word, "reset")) {
		cudaDeviceReset();
		prepare();
	} else if (!strcmp(word, "fail")) {
		refuse<<<1, 1, 0, usual>>>(false);
	} else if (!strcmp(word, "crash")) {
		raise(SIGSEGV);
	}
	return cudaDeviceSynchronize();
}

int main()
{
	setlinebuf(stdout);
	prepare();
	puts(cudaGetErrorName(cudaDeviceSynchronize()));
	for (char line[80]; fgets(line, sizeof line, stdin);) {
		char word[16] = "";
		int number = 0;
		sscanf(line, "%15s %d", word, &number);
		puts(cudaGetErrorName(obey(word, number)));
	}
}
