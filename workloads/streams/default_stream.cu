/*
 * Work in the legacy default stream waits for all streams made by cudaStreamCreate, and they wait
 * for it. One forgotten stream argument, here on a tiny memset, makes a whole pipeline serial.
 */
#include "workloads/streams/round_trip.cuh"

namespace default_stream
{
enum {
	BLOCKING,
	NON_BLOCKING
};

static void run(struct job job)
{
	round_trip trip(CUTIDE_MEMORY_PINNED, job.n);
	stream_set streams(job.streams,
			   job.variant == BLOCKING ? cudaStreamDefault : cudaStreamNonBlocking);
	word *counters = uploaded(trip.in, job.streams);

	while (measured_pass()) {
		for (int i = 0; i < job.streams; i++) {
			trip.enqueue(chunk_of(job.n, i, job.streams), streams[i]);
			CHECK(cudaMemsetAsync(&counters[i], 0, sizeof(word)));
		}
		CHECK(cudaDeviceSynchronize());
	}

	const word *cleared = downloaded(counters, job.streams);
	for (int i = 0; i < job.streams; i++)
		check_word(i, cleared[i], 0);
	trip.conclude(job.streams);
	know("memsets", job.streams);
	know("memset_bytes", job.streams * sizeof(word));
	if (job.variant == BLOCKING)
		know_serial();
	else
		know_pipelined(job.streams);
}
} // namespace default_stream

const struct workload default_stream_workload = {
	.name = "default-stream",
	.lesson = "The legacy default stream cuts into every blocking stream",
	.run = default_stream::run,
	.bytes = 128 * MIB,
	.streams = 8,
	.repeats = 1,
	.variants = {
		{ "blocking", "a memset in the default stream after each chunk" },
		{ "non-blocking", "the same, beside cudaStreamNonBlocking streams", "blocking" },
	},
};
