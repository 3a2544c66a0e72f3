/* The smallest program that copies and computes on the GPU, for `cutide doctor` to trace. */
#include <stdio.h>
#include <stdlib.h>

#define WORDS 256

__global__ void probe(unsigned *data)
{
	data[threadIdx.x] += threadIdx.x;
}

static void check(cudaError_t error, const char *action)
{
	if (error == cudaSuccess)
		return;
	int driver_version = 0;
	cudaDriverGetVersion(&driver_version);
	fprintf(stderr, "cannot %s: %s\n", action,
		driver_version ? cudaGetErrorString(error) : "no NVIDIA driver is installed");
	exit(1);
}

int main()
{
	unsigned host[WORDS], *device;
	for (unsigned i = 0; i < WORDS; i++)
		host[i] = i * i;

	check(cudaSetDevice(0), "use the GPU");
	check(cudaMalloc(&device, sizeof host), "allocate GPU memory");
	check(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice), "copy to the GPU");
	probe<<<1, WORDS>>>(device);
	check(cudaGetLastError(), "launch a kernel");
	check(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost), "copy from the GPU");
	check(cudaFree(device), "free GPU memory");

	for (unsigned i = 0; i < WORDS; i++) {
		if (host[i] != i * i + i) {
			fprintf(stderr, "the GPU computed %u, not %u\n", host[i], i * i + i);
			return 1;
		}
	}
	return 0;
}
