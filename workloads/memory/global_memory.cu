/*
 * Global memory moves in sectors of 32 bytes. When the 32 threads of a warp take neighbouring
 * words, four sectors serve them all; when each takes a word of another row, it takes 32.
 */
#include "workloads/scramble.cuh"

namespace global_memory
{
enum {
	STRIDED,
	COALESCED
};
const size_t columns = 32;

__global__ void down_columns(const word *in, word *out, size_t rows)
{
	size_t i = thread_index() % rows * columns + thread_index() / rows;
	out[i] = scrambled(in[i], 1);
}

__global__ void along_rows(const word *in, word *out)
{
	size_t i = thread_index();
	out[i] = scrambled(in[i], 1);
}

static void run(struct job job)
{
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);

	while (measured_pass()) {
		stopwatch_start(0);
		cutide_declare_bytes(CUTIDE_MEMORY_DEVICE, 2 * job.bytes);
		if (job.variant == STRIDED)
			down_columns<<<blocks_for(job.n), BLOCK_THREADS>>>(in, out,
									   job.n / columns);
		else
			along_rows<<<blocks_for(job.n), BLOCK_THREADS>>>(in, out);
		stopwatch_lap("kernel", 2 * job.bytes);
		CHECK(cudaDeviceSynchronize());
	}

	check_scrambled(host, downloaded(out, job.n), job.n, 1);
	know("kernels", 1);
	know_declared(CUTIDE_MEMORY_DEVICE, 2 * job.bytes);
}
} // namespace global_memory

const struct workload global_memory_workload = {
	.name = "global-memory",
	.lesson = "Neighbouring threads should touch neighbouring words",
	.run = global_memory::run,
	.bytes = 256 * MIB,
	.repeats = 5,
	.variants = {
		{ "strided", "a warp's threads are 128 bytes apart" },
		{ "coalesced", "a warp's threads are side by side", "strided" },
	},
};
