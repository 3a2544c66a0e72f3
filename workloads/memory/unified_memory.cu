/*
 * Managed memory moves to whoever touches it, a page fault at a time, and the kernel stalls for
 * each. A prefetch moves it all at once. Advice avoids moving it: both sides may keep a copy of
 * what is only read, and the GPU can write over the link to what should stay with the CPU.
 */
#include "workloads/memory/managed.cuh"
#include "workloads/scramble.cuh"

namespace unified_memory
{
enum {
	ON_DEMAND,
	PREFETCH,
	ADVISED
};

static void run(struct job job)
{
	if (skip_unless_managed(2 * job.bytes))
		return;
	word *in;
	CHECK(cudaMallocManaged(&in, 2 * job.bytes));
	word *out = in + job.n;
	fill_random(in, 2 * job.n);
	if (job.variant == ADVISED) {
		CHECK(cudaMemAdvise(in, job.bytes, cudaMemAdviseSetReadMostly, the_gpu));
		CHECK(cudaMemAdvise(out, job.bytes, cudaMemAdviseSetPreferredLocation, the_cpu));
		CHECK(cudaMemAdvise(out, job.bytes, cudaMemAdviseSetAccessedBy, the_gpu));
	}

	while (measured_pass()) {
		if (job.variant == PREFETCH)
			prefetch(in, 2 * job.bytes, the_gpu);
		scramble<<<blocks_for(job.n), BLOCK_THREADS>>>(in, out, job.n, 1);
		if (job.variant == PREFETCH)
			prefetch(in, 2 * job.bytes, the_cpu);
		CHECK(cudaDeviceSynchronize());
		read_pages(in, 2 * job.n);
	}

	check_scrambled(in, out, job.n, 1);
	CHECK(cudaFree(in));
	know("kernels", 1);
	if (job.variant != ADVISED)
		know(job.variant == PREFETCH ? "prefetched_bytes_each_way"
					     : "faulted_bytes_each_way",
		     2 * job.bytes);
}
} // namespace unified_memory

const struct workload unified_memory_workload = {
	.name = "unified-memory",
	.lesson = "Prefetch or advise managed memory instead of faulting on it",
	.run = unified_memory::run,
	.bytes = 16 * MIB,
	.max_bytes = 32 * MIB,
	.repeats = 2,
	.variants = {
		{ "on-demand", "the GPU and the CPU take turns at cudaMallocManaged memory" },
		{ "prefetch", "with cudaMemPrefetchAsync before each turn", "on-demand" },
		{ "advised", "with cudaMemAdvise, so that little has to move", "on-demand" },
	},
};
