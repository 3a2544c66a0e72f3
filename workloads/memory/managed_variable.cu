/*
 * A __managed__ variable has one name on the CPU and the GPU, with no allocation and no copies.
 * It still moves by page faults, and takes a prefetch like any managed memory.
 */
#include <string.h>

#include "workloads/memory/managed.cuh"

namespace managed_variable
{
enum {
	ON_DEMAND,
	PREFETCH
};
const size_t n = MIB, bytes = n * sizeof(word);

__managed__ word numbers[n];

__global__ void square()
{
	numbers[thread_index()] *= numbers[thread_index()];
}

static void run(struct job job)
{
	if (skip_unless_managed(bytes))
		return;
	const word *inputs = host_words(CUTIDE_MEMORY_PAGEABLE, n);
	word *on_cpu = numbers;
	prefetch(on_cpu, bytes, the_cpu);

	while (measured_pass()) {
		memcpy(on_cpu, inputs, bytes);
		if (job.variant == PREFETCH)
			prefetch(on_cpu, bytes, the_gpu);
		square<<<blocks_for(n), BLOCK_THREADS>>>();
		if (job.variant == PREFETCH)
			prefetch(on_cpu, bytes, the_cpu);
		CHECK(cudaDeviceSynchronize());
		read_pages(on_cpu, n);
	}

	for (size_t i = 0; i < n; i++)
		check_word(i, on_cpu[i], inputs[i] * inputs[i]);
	know("kernels", 1);
	know(job.variant == PREFETCH ? "prefetched_bytes_each_way" : "faulted_bytes_each_way",
	     bytes);
}
} // namespace managed_variable

const struct workload managed_variable_workload = {
	.name = "managed-variable",
	.lesson = "A __managed__ variable migrates like any managed memory",
	.run = managed_variable::run,
	.repeats = 2,
	.variants = {
		{ "on-demand", "the CPU fills 4 MiB and a kernel squares it" },
		{ "prefetch", "with cudaMemPrefetchAsync before each turn", "on-demand" },
	},
};
