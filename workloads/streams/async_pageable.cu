/*
 * cudaMemcpyAsync into pageable memory returns only when the data has arrived. The code looks like
 * a pipeline, but the host never gets to issue the next chunk in time.
 */
#include "workloads/streams/round_trip.cuh"

namespace async_pageable
{
enum {
	PAGEABLE,
	PINNED
};

static void run(struct job job)
{
	round_trip trip(job.variant == PINNED ? CUTIDE_MEMORY_PINNED : CUTIDE_MEMORY_PAGEABLE,
			job.n);
	stream_set streams(job.streams, cudaStreamNonBlocking);

	while (measured_pass()) {
		for (int i = 0; i < job.streams; i++)
			trip.enqueue(chunk_of(job.n, i, job.streams), streams[i]);
		CHECK(cudaDeviceSynchronize());
	}

	trip.conclude(job.streams);
	if (job.variant == PAGEABLE)
		know_serial();
	else
		know_pipelined(job.streams);
}
} // namespace async_pageable

const struct workload async_pageable_workload = {
	.name = "async-pageable",
	.lesson = "A copy is asynchronous only with pinned memory",
	.run = async_pageable::run,
	.bytes = 128 * MIB,
	.streams = 8,
	.repeats = 1,
	.variants = {
		{ "pageable", "a pipeline of cudaMemcpyAsync on malloc memory" },
		{ "pinned", "the same calls on pinned memory", "pageable" },
	},
};
