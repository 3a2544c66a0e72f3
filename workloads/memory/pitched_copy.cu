/*
 * cudaMallocPitch pads each row of a matrix so that all rows start aligned. The host's rows are
 * then closer together than the GPU's, and cudaMemcpy2D bridges the two in one call.
 */
#include "workloads/scramble.cuh"

namespace pitched_copy
{
enum {
	ROW_BY_ROW,
	COPY_2D
};
const size_t width = 1000, row_bytes = width * sizeof(word);

__global__ void pack(const word *matrix, size_t pitch_words, word *out, size_t n)
{
	size_t i = thread_index();
	if (i < n)
		out[i] = scrambled(matrix[i / width * pitch_words + i % width], 1);
}

static void run(struct job job)
{
	size_t rows = job.n / width, n = rows * width, pitch;
	word *host = host_words(CUTIDE_MEMORY_PINNED, n), *out = device_words(n), *matrix;
	CHECK(cudaMallocPitch(&matrix, &pitch, row_bytes, rows));
	size_t pitch_words = pitch / sizeof(word);

	while (measured_pass()) {
		if (job.variant == COPY_2D) {
			CHECK(cudaMemcpy2D(matrix, pitch, host, row_bytes, row_bytes, rows,
					   cudaMemcpyHostToDevice));
		} else {
			for (size_t row = 0; row < rows; row++)
				CHECK(cudaMemcpy(matrix + row * pitch_words, host + row * width,
						 row_bytes, cudaMemcpyHostToDevice));
		}
		pack<<<blocks_for(n), BLOCK_THREADS>>>(matrix, pitch_words, out, n);
		CHECK(cudaDeviceSynchronize());
	}

	check_scrambled(host, downloaded(out, n), n, 1);
	CHECK(cudaFree(matrix));
	observe("pitch_bytes", pitch);
	know("kernels", 1);
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, job.variant == COPY_2D ? 1 : rows,
		    rows * row_bytes);
	know_serial();
}
} // namespace pitched_copy

const struct workload pitched_copy_workload = {
	.name = "pitched-copy",
	.lesson = "One 2D copy fills a matrix with padded rows",
	.run = pitched_copy::run,
	.bytes = MIB,
	.repeats = 1,
	.variants = {
		{ "row-by-row", "a cudaMemcpy for each row of 4000 bytes" },
		{ "copy-2d", "one cudaMemcpy2D", "row-by-row" },
	},
};
