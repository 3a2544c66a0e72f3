/* Zeros need not cross the link: cudaMemset writes them at the speed of device memory. */
#include <string.h>

#include "workloads/workload.h"

namespace clearing
{
enum {
	COPY_ZEROS,
	MEMSET
};

__global__ void accumulate(const word *in, word *totals)
{
	totals[thread_index()] += in[thread_index()];
}

static void run(struct job job)
{
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n), *zeros = NULL;
	word *in = uploaded(host, job.n), *totals = uploaded(host, job.n);
	if (job.variant == COPY_ZEROS) {
		zeros = host_words(CUTIDE_MEMORY_PINNED, job.n);
		memset(zeros, 0, job.bytes);
	}

	while (measured_pass()) {
		stopwatch_start(0);
		cutide_label_next("totals", CUTIDE_MEMORY_DEVICE);
		if (zeros)
			CHECK(cudaMemcpy(totals, zeros, job.bytes, cudaMemcpyHostToDevice));
		else
			CHECK(cudaMemset(totals, 0, job.bytes));
		stopwatch_lap(zeros ? "h2d" : "memset", job.bytes);
		accumulate<<<blocks_for(job.n), BLOCK_THREADS>>>(in, totals);
		CHECK(cudaDeviceSynchronize());
	}

	const word *result = downloaded(totals, job.n);
	for (size_t i = 0; i < job.n; i++)
		check_word(i, result[i], host[i]);
	know("kernels", 1);
	know_buffer("totals", CUTIDE_MEMORY_DEVICE, job.bytes);
	if (zeros) {
		know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, 1, job.bytes);
	} else {
		know("memsets", 1);
		know("memset_bytes", job.bytes);
	}
	know_serial();
}
} // namespace clearing

const struct workload memset_workload = {
	.name = "memset",
	.lesson = "Clear device memory on the device",
	.run = clearing::run,
	.bytes = 128 * MIB,
	.repeats = 3,
	.variants = {
		{ "copy-zeros", "upload a pinned buffer of zeros" },
		{ "memset", "cudaMemset", "copy-zeros" },
	},
};
