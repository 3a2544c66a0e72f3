/*
 * Data that does not fit on the GPU passes through a small buffer. With one buffer each chunk
 * waits for the last to leave; with two, one is emptied and filled while the other is computed.
 */
#include "workloads/streams/round_trip.cuh"

namespace double_buffer
{
enum {
	SINGLE,
	DOUBLE
};
const int chunks = 16;

static void run(struct job job)
{
	int buffers = job.variant == DOUBLE ? 2 : 1;
	word *in = host_words(CUTIDE_MEMORY_PINNED, job.n),
	     *out = host_words(CUTIDE_MEMORY_PINNED, job.n);
	word *gpu = device_words(job.n / chunks * buffers);
	stream_set streams(buffers, cudaStreamNonBlocking);

	while (measured_pass()) {
		for (int i = 0; i < chunks; i++) {
			chunk c = chunk_of(job.n, i, chunks);
			/* A buffer keeps to its stream, whose order makes reusing it safe. */
			word *buffer = gpu + i % buffers * c.n;
			cudaStream_t stream = streams[i % buffers];
			CHECK(cudaMemcpyAsync(buffer, in + c.at, c.bytes, cudaMemcpyHostToDevice,
					      stream));
			scramble<<<blocks_for(c.n), BLOCK_THREADS, 0, stream>>>(buffer, buffer, c.n,
										ROUNDS_PER_COPY);
			CHECK(cudaMemcpyAsync(out + c.at, buffer, c.bytes, cudaMemcpyDeviceToHost,
					      stream));
		}
		CHECK(cudaDeviceSynchronize());
	}

	check_scrambled(in, out, job.n, ROUNDS_PER_COPY);
	know("kernels", chunks);
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, chunks, job.bytes);
	know_copies(CUTIDE_MEMORY_DEVICE, CUTIDE_MEMORY_PINNED, chunks, job.bytes);
	if (job.variant == SINGLE)
		know_serial();
	else
		know_overlap(COPY_AND_KERNEL, MOSTLY);
}
} // namespace double_buffer

const struct workload double_buffer_workload = {
	.name = "double-buffer",
	.lesson = "Two small buffers keep the GPU fed",
	.run = double_buffer::run,
	.bytes = 128 * MIB,
	.repeats = 1,
	.variants = {
		{ "single", "16 chunks through one buffer" },
		{ "double", "through two buffers in turn", "single" },
	},
};
