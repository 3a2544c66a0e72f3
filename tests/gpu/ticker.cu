/*
 * A service. It prints its pid, then copies and launches `tick` without pause; the grid's width
 * numbers the ticks. For each line of input it launches `asked` 100 times and answers with the
 * number of the last tick. It ends with its input.
 */
#include <cstdio>
#include <ctime>
#include <poll.h>
#include <unistd.h>

static const int ASKED_LAUNCHES = 100, LIMIT_S = 120;

extern "C" __global__ void tick()
{
	unsigned long long start, now;
	asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
	while (blockIdx.x == 0 && now - start < 500000);
}

extern "C" __global__ void asked()
{
}

int main()
{
	static char host[4096];
	void *device;
	if (cudaMalloc(&device, sizeof(host)) != cudaSuccess)
		return 1;
	setlinebuf(stdout);
	printf("%d\n", getpid());
	time_t deadline = time(nullptr) + LIMIT_S;
	for (unsigned number = 1; time(nullptr) < deadline; number++) {
		cudaMemcpyAsync(device, host, sizeof(host), cudaMemcpyHostToDevice);
		tick<<<number, 1>>>();
		pollfd input = { STDIN_FILENO, POLLIN, 0 };
		bool is_asked = poll(&input, 1, 0) > 0;
		char byte;
		if (is_asked && read(STDIN_FILENO, &byte, 1) != 1)
			return cudaDeviceSynchronize() != cudaSuccess;
		for (int i = 0; is_asked && i < ASKED_LAUNCHES; i++)
			asked<<<1, 1>>>();
		if (cudaDeviceSynchronize() != cudaSuccess)
			return 1;
		if (is_asked)
			printf("%u\n", number);
	}
	return 1;
}
