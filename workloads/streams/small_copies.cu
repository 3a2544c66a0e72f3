/* A copy costs microseconds before its first byte moves, so gather small ones into one. */
#include "workloads/scramble.cuh"

namespace small_copies
{
enum {
	MANY,
	ONE
};

static void run(struct job job)
{
	int copies = job.variant == MANY ? 256 : 1;
	word *host = host_words(CUTIDE_MEMORY_PINNED, job.n), *gpu = device_words(job.n);

	while (measured_pass()) {
		for (int i = 0; i < copies; i++) {
			chunk c = chunk_of(job.n, i, copies);
			CHECK(cudaMemcpy(gpu + c.at, host + c.at, c.bytes, cudaMemcpyHostToDevice));
		}
		scramble<<<blocks_for(job.n), BLOCK_THREADS>>>(gpu, gpu, job.n, 1);
		CHECK(cudaDeviceSynchronize());
	}

	check_scrambled(host, downloaded(gpu, job.n), job.n, 1);
	know("kernels", 1);
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, copies, job.bytes);
	know_serial();
}
} // namespace small_copies

const struct workload small_copies_workload = {
	.name = "small-copies",
	.lesson = "One large copy beats many small ones",
	.run = small_copies::run,
	.bytes = MIB,
	.repeats = 1,
	.variants = {
		{ "many", "256 copies" },
		{ "one", "the same bytes in one copy", "many" },
	},
};
