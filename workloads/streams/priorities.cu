/*
 * A kernel that fills the GPU keeps a later one waiting until all its blocks have started. Blocks
 * from a stream of higher priority take the next free places instead. The total stays the same.
 */
#include "workloads/scramble.cuh"

namespace priorities
{
enum {
	EQUAL,
	HIGH
};
const unsigned bulk_steps = 8192;
const size_t urgent_n = 1024;

static void run(struct job job)
{
	if (skip_unless(device_attribute(cudaDevAttrStreamPrioritiesSupported),
			"this GPU has no stream priorities"))
		return;
	int lowest, highest;
	CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
	cudaStream_t bulk, urgent;
	CHECK(cudaStreamCreateWithPriority(&bulk, cudaStreamNonBlocking, lowest));
	CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking,
					   job.variant == HIGH ? highest : lowest));
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n), *in = uploaded(host, job.n);
	word *bulk_out = device_words(job.n), *urgent_out = device_words(urgent_n);

	while (measured_pass()) {
		scramble<<<blocks_for(job.n), BLOCK_THREADS, 0, bulk>>>(in, bulk_out, job.n,
									bulk_steps);
		stopwatch_start(urgent);
		scramble<<<blocks_for(urgent_n), BLOCK_THREADS, 0, urgent>>>(in, urgent_out,
									     urgent_n, 1);
		stopwatch_lap("urgent", 0);
		CHECK(cudaDeviceSynchronize());
	}

	check_scrambled(host, downloaded(bulk_out, job.n), job.n, bulk_steps);
	check_scrambled(host, downloaded(urgent_out, urgent_n), urgent_n, 1);
	CHECK(cudaStreamDestroy(bulk));
	CHECK(cudaStreamDestroy(urgent));
	know("kernels", 2);
	if (job.variant == HIGH)
		know_overlap(TWO_KERNELS, PARTLY);
}
} // namespace priorities

const struct workload priorities_workload = {
	.name = "priorities",
	.lesson = "A stream of high priority jumps the queue",
	.run = priorities::run,
	.bytes = 64 * MIB,
	.repeats = 1,
	.judged_by = "urgent",
	.variants = {
		{ "equal", "a small urgent kernel behind a large one" },
		{ "high", "the same, in a stream of high priority", "equal" },
	},
};
