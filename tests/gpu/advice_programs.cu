/* Programs with a fault and with its fix, of other shapes than the workloads. */
#include "tests/gpu/advice_programs.h"

enum {
	SLOW,
	FAST
};

static __host__ __device__ word mixed(word value, int rounds)
{
	for (int i = 0; i < rounds; i++)
		value = (value ^ value >> 15) * 0x2c1b3c6d + 1;
	return value;
}

/* Frames go up one after another, and come back at half their size. */
namespace frames
{
const int count = 24, rounds = 400;

__global__ void shrink(const word *frame, word *small, size_t n)
{
	size_t i = thread_index();
	if (i < n)
		small[i] = mixed(frame[2 * i] + frame[2 * i + 1], rounds);
}

static void run(struct job job)
{
	size_t n = job.n, half = n / 2;
	int streams = job.variant == FAST ? job.streams : 1;
	word *in = host_words(CUTIDE_MEMORY_PINNED, count * n);
	word *out = host_words(CUTIDE_MEMORY_PINNED, count * half);
	word *gpu = device_words(streams * (n + half));
	cudaStream_t queues[MAX_STREAMS];
	for (int i = 0; i < streams; i++)
		queues[i] = new_stream(cudaStreamNonBlocking);

	while (measured_pass()) {
		for (int i = 0; i < count; i++) {
			cudaStream_t stream = queues[i % streams];
			word *frame = gpu + i % streams * (n + half), *small = frame + n;
			CHECK(cudaMemcpyAsync(frame, in + i * n, job.bytes, cudaMemcpyDefault,
					      stream));
			shrink<<<blocks_for(half), BLOCK_THREADS, 0, stream>>>(frame, small, half);
			CHECK(cudaMemcpyAsync(out + i * half, small, job.bytes / 2,
					      cudaMemcpyDefault, stream));
		}
		CHECK(cudaDeviceSynchronize());
	}
	for (size_t i = 0; i < count * half; i += 4099)
		check_word(i, out[i], mixed(in[2 * i] + in[2 * i + 1], rounds));
}
} // namespace frames

const struct workload frames_workload = {
	.name = "frames",
	.run = frames::run,
	.streams = 2,
	.variants = { { "one-stream" }, { "streams" } },
};

/* An iteration logs one value, which the host fetches at once or leaves to arrive. */
namespace solver
{
const int iterations = 100, rounds = 50;

__global__ void relax(word *grid, size_t n)
{
	size_t i = thread_index();
	if (i < n)
		grid[i] = mixed(grid[i], rounds);
}

static void run(struct job job)
{
	word *start = host_words(CUTIDE_MEMORY_PAGEABLE, job.n), *grid = uploaded(start, job.n);
	word *log = host_words(CUTIDE_MEMORY_PINNED, iterations);
	while (measured_pass()) {
		for (int i = 0; i < iterations; i++) {
			relax<<<blocks_for(job.n), BLOCK_THREADS>>>(grid, job.n);
			CHECK(job.variant == FAST
				      ? cudaMemcpyAsync(log + i, grid, sizeof(word),
							cudaMemcpyDefault)
				      : cudaMemcpy(log + i, grid, sizeof(word), cudaMemcpyDefault));
		}
		CHECK(cudaDeviceSynchronize());
	}
	check_word(0, log[iterations - 1], mixed(start[0], rounds * iterations * job.repeats));
}
} // namespace solver

const struct workload solver_workload = {
	.name = "solver",
	.run = solver::run,
	.variants = { { "fetching" }, { "logging" } },
};
