/*
 * Constant memory broadcasts one word to a whole warp. Threads that ask for different words are
 * served one after another. Both variants add up the same terms, in different orders.
 */
#include "workloads/workload.h"

namespace constant_memory
{
enum {
	DIVERGENT,
	UNIFORM
};
const unsigned terms = 32;

__constant__ word keys[terms];

__global__ void mix(const word *in, word *out, unsigned skew)
{
	word value = in[thread_index()], sum = 0;
	for (unsigned k = 0; k < terms; k++)
		sum += value ^ keys[(k + threadIdx.x * skew) % terms];
	out[thread_index()] = sum;
}

static void run(struct job job)
{
	word *host_keys = host_words(CUTIDE_MEMORY_PAGEABLE, terms);
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);

	while (measured_pass()) {
		cutide_label_next("keys", CUTIDE_MEMORY_CONSTANT);
		CHECK(cudaMemcpyToSymbol(keys, host_keys, sizeof keys));
		stopwatch_start(0);
		cutide_declare_bytes(CUTIDE_MEMORY_CONSTANT, terms * job.bytes);
		mix<<<blocks_for(job.n), BLOCK_THREADS>>>(in, out,
							  job.variant == DIVERGENT ? 1 : 0);
		stopwatch_lap("kernel", terms * job.bytes);
		CHECK(cudaDeviceSynchronize());
	}

	const word *result = downloaded(out, job.n);
	for (size_t i = 0; i < job.n; i++) {
		word sum = 0;
		for (unsigned k = 0; k < terms; k++)
			sum += host[i] ^ host_keys[k];
		check_word(i, result[i], sum);
	}
	know("kernels", 1);
	/* A tracer calls the symbol device memory; only the label says more. */
	know_copies(CUTIDE_MEMORY_PAGEABLE, CUTIDE_MEMORY_DEVICE, 1, sizeof keys);
	know_buffer("keys", CUTIDE_MEMORY_CONSTANT, sizeof keys);
	know_declared(CUTIDE_MEMORY_CONSTANT, terms * job.bytes);
}
} // namespace constant_memory

const struct workload constant_memory_workload = {
	.name = "constant-memory",
	.lesson = "Constant memory is fast only when a warp reads one word",
	.run = constant_memory::run,
	.bytes = 64 * MIB,
	.repeats = 5,
	.variants = {
		{ "divergent", "each thread of a warp reads another word" },
		{ "uniform", "all read the same word", "divergent" },
	},
};
