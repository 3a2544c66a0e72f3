/*
 * Registers cannot be indexed. An array whose indexes are known only at run time goes to local
 * memory, which is device memory; unroll the loop and the same array stays in registers. The
 * kernel's attributes prove which happened.
 */
#include "workloads/workload.h"

namespace local_memory
{
enum {
	LOCAL,
	REGISTER
};
const int lag = 16, rounds = 64;
/* The array is filled, and each round reads two words and writes one. */
const int accesses = lag + 3 * rounds;

static __host__ __device__ void fill(word *state, word seed)
{
	for (word k = 0; k < lag; k++)
		state[k] = seed + k;
}

static __host__ __device__ word stir(word *state, int round)
{
	return state[round % lag] = state[round % lag] * 33 ^ state[(round + lag - 1) % lag] >> 3;
}

template <int unrolled> __global__ void lagged_hash(const word *in, word *out)
{
	word state[lag], last = 0;
	fill(state, in[thread_index()]);
#pragma unroll unrolled
	for (int round = 0; round < rounds; round++)
		last = stir(state, round);
	out[thread_index()] = last;
}

static void check(const word *in, const word *out, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		word state[lag], last = 0;
		fill(state, in[i]);
		for (int round = 0; round < rounds; round++)
			last = stir(state, round);
		check_word(i, out[i], last);
	}
}

static void run(struct job job)
{
	auto kernel = job.variant == LOCAL ? lagged_hash<1> : lagged_hash<rounds>;
	cutide_memory memory = job.variant == LOCAL ? CUTIDE_MEMORY_LOCAL : CUTIDE_MEMORY_REGISTER;
	cudaFuncAttributes attributes;
	CHECK(cudaFuncGetAttributes(&attributes, kernel));
	if ((attributes.localSizeBytes > 0) != (job.variant == LOCAL))
		fail("the compiler gave each thread %zu bytes of local memory",
		     attributes.localSizeBytes);
	observe("local_bytes", attributes.localSizeBytes);
	observe("registers", attributes.numRegs);
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);

	while (measured_pass()) {
		stopwatch_start(0);
		cutide_declare_bytes(memory, accesses * job.bytes);
		kernel<<<blocks_for(job.n), BLOCK_THREADS>>>(in, out);
		stopwatch_lap("kernel", accesses * job.bytes);
		CHECK(cudaDeviceSynchronize());
	}

	check(host, downloaded(out, job.n), job.n);
	know("kernels", 1);
	know_declared(memory, accesses * job.bytes);
}
} // namespace local_memory

const struct workload local_memory_workload = {
	.name = "local-memory",
	.lesson = "An array indexed at run time leaves the registers",
	.run = local_memory::run,
	.bytes = 16 * MIB,
	.repeats = 10,
	.variants = {
		{ "local", "a loop indexes an array of 16 words" },
		{ "register", "the same loop, unrolled", "local" },
	},
};
