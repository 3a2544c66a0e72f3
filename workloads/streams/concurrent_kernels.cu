/* A kernel of a few blocks leaves most of the GPU idle. Others can use it, from other streams. */
#include "workloads/streams/round_trip.cuh"

namespace concurrent_kernels
{
enum {
	ONE_STREAM,
	MANY_STREAMS
};
const unsigned rounds = 1 << 20;

static void run(struct job job)
{
	int count = job.variant == ONE_STREAM ? 1 : job.streams;
	stream_set streams(count, cudaStreamNonBlocking);
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);

	while (measured_pass()) {
		for (int i = 0; i < job.streams; i++) {
			chunk c = chunk_of(job.n, i, job.streams);
			scramble<<<blocks_for(c.n), BLOCK_THREADS, 0, streams[i % count]>>>(
				in + c.at, out + c.at, c.n, rounds);
		}
		CHECK(cudaDeviceSynchronize());
	}

	check_scrambled(host, downloaded(out, job.n), job.n, rounds);
	know("kernels", job.streams);
	know_overlap(TWO_KERNELS, count == 1 ? NEVER : MOSTLY);
}
} // namespace concurrent_kernels

const struct workload concurrent_kernels_workload = {
	.name = "concurrent-kernels",
	.lesson = "Small kernels in separate streams share the GPU",
	.run = concurrent_kernels::run,
	.bytes = 64 * KIB,
	.max_bytes = MIB,
	.streams = 8,
	.repeats = 1,
	.variants = {
		{ "one-stream", "N kernels of a few blocks, one after another" },
		{ "many-streams", "the same kernels in a stream each", "one-stream" },
	},
};
