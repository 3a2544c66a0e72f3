/*
 * Shared memory has 32 banks, each serving one word at a time. A column of a tile 32 words wide
 * lies in one bank, so a warp that reads it takes turns. One unused word in each row spreads the
 * column over all the banks.
 */
#include "workloads/workload.h"

namespace shared_memory
{
enum {
	CONFLICTS,
	PADDED
};
const int side = 32, tile_words = side * side;

/* Multiplies each tile by its own transpose. */
template <int width> __global__ void gram(const word *in, word *out)
{
	__shared__ word tile[side][width];
	size_t i = (size_t)blockIdx.x * tile_words + threadIdx.y * side + threadIdx.x;
	tile[threadIdx.y][threadIdx.x] = in[i];
	__syncthreads();

	word sum = 0;
	for (int k = 0; k < side; k++)
		sum += tile[threadIdx.y][k] * tile[threadIdx.x][k];
	out[i] = sum;
}

static void check(const word *in, const word *out, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		const word *row = in + i / side * side;
		const word *other = in + i / tile_words * tile_words + i % side * side;
		word sum = 0;
		for (int k = 0; k < side; k++)
			sum += row[k] * other[k];
		check_word(i, out[i], sum);
	}
}

static void run(struct job job)
{
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);
	auto kernel = job.variant == PADDED ? gram<side + 1> : gram<side>;
	size_t shared_bytes = (1 + 2 * side) * job.bytes;

	while (measured_pass()) {
		stopwatch_start(0);
		cutide_declare_bytes(CUTIDE_MEMORY_SHARED, shared_bytes);
		cutide_declare_bytes(CUTIDE_MEMORY_DEVICE, 2 * job.bytes);
		kernel<<<(unsigned)(job.n / tile_words), dim3(side, side)>>>(in, out);
		stopwatch_lap("kernel", shared_bytes);
		CHECK(cudaDeviceSynchronize());
	}

	check(host, downloaded(out, job.n), job.n);
	know("kernels", 1);
	know_declared(CUTIDE_MEMORY_SHARED, shared_bytes);
	know_declared(CUTIDE_MEMORY_DEVICE, 2 * job.bytes);
}
} // namespace shared_memory

const struct workload shared_memory_workload = {
	.name = "shared-memory",
	.lesson = "Pad a shared tile to avoid bank conflicts",
	.run = shared_memory::run,
	.bytes = 64 * MIB,
	.repeats = 5,
	.variants = {
		{ "conflicts", "reading columns of a tile 32 words wide" },
		{ "padded", "the same tile, 33 words wide", "conflicts" },
	},
};
