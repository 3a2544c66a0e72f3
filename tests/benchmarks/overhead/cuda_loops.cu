/* cuda-loops launches|pipeline SOCKET: timed loops that know nothing of any tracer. */
#include <string.h>

#include "turns.h"

#define STREAMS 3
/* On an H100 each copy and each kernel takes a little over 1 ms. */
#define CHUNK_BYTES ((size_t)64 << 20)
#define KERNEL_ROUNDS 2600
#define BLOCK 256

static cudaStream_t streams[STREAMS];
static float *source, *result, *chunks[STREAMS];

static void check(cudaError_t error)
{
	if (error == cudaSuccess)
		return;
	fprintf(stderr, "cuda-loops: %s\n", cudaGetErrorString(error));
	exit(EXIT_FAILURE);
}

static void finish(void)
{
	check(cudaGetLastError());
	check(cudaDeviceSynchronize());
}

__global__ void empty()
{
}

__global__ void churn(float *values)
{
	float *value = &values[blockIdx.x * BLOCK + threadIdx.x], x = *value;
#pragma unroll 50
	for (int i = 0; i < KERNEL_ROUNDS; i++)
		x = x * 0.5f + 1.0f;
	*value = x;
}

static void launches(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		empty<<<1, 1>>>();
	finish();
}

static void prepare_pipeline(void)
{
	check(cudaMallocHost(&source, CHUNK_BYTES));
	check(cudaMallocHost(&result, CHUNK_BYTES));
	memset(source, 0, CHUNK_BYTES);
	for (int i = 0; i < STREAMS; i++) {
		check(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
		check(cudaMalloc(&chunks[i], CHUNK_BYTES));
	}
}

static void pipeline(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		cudaStream_t stream = streams[i % STREAMS];
		float *chunk = chunks[i % STREAMS];
		check(cudaMemcpyAsync(chunk, source, CHUNK_BYTES, cudaMemcpyHostToDevice, stream));
		churn<<<CHUNK_BYTES / sizeof(float) / BLOCK, BLOCK, 0, stream>>>(chunk);
		check(cudaMemcpyAsync(result, chunk, CHUNK_BYTES, cudaMemcpyDeviceToHost, stream));
	}
	finish();
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "launches") == 0) {
		finish();
		return turns_take(argv[2], launches);
	}
	if (argc == 3 && strcmp(argv[1], "pipeline") == 0) {
		prepare_pipeline();
		return turns_take(argv[2], pipeline);
	}
	fputs("Usage: cuda-loops launches|pipeline SOCKET\n", stderr);
	return 2;
}
