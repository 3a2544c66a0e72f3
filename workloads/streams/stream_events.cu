/*
 * With a stream for each stage, a kernel must wait for its upload and a download for its kernel.
 * cudaDeviceSynchronize does that by stopping everything. An event makes one stream wait for one
 * point in another, and the host not at all.
 */
#include "workloads/streams/round_trip.cuh"

namespace stream_events
{
enum {
	DEVICE_SYNC,
	EVENTS
};
const int chunks = 8;

static void run(struct job job)
{
	round_trip trip(CUTIDE_MEMORY_PINNED, job.n);
	stream_set stages(3, cudaStreamNonBlocking);
	cudaEvent_t done = new_event(cudaEventDisableTiming);

	auto order = [&](cudaStream_t first, cudaStream_t then) {
		if (job.variant == DEVICE_SYNC) {
			CHECK(cudaDeviceSynchronize());
		} else {
			/* A wait is for the event's latest cudaEventRecord, so it can be reused. */
			CHECK(cudaEventRecord(done, first));
			CHECK(cudaStreamWaitEvent(then, done, 0));
		}
	};
	while (measured_pass()) {
		for (int i = 0; i < chunks; i++) {
			chunk c = chunk_of(job.n, i, chunks);
			trip.upload(c, stages[0]);
			order(stages[0], stages[1]);
			trip.compute(c, stages[1]);
			order(stages[1], stages[2]);
			trip.download(c, stages[2]);
		}
		CHECK(cudaStreamSynchronize(stages[2]));
	}

	trip.conclude(chunks);
	know_overlap(COPY_AND_KERNEL, job.variant == DEVICE_SYNC ? NEVER : MOSTLY);
	know_overlap(TWO_KERNELS, NEVER);
}
} // namespace stream_events

const struct workload stream_events_workload = {
	.name = "stream-events",
	.lesson = "Order streams with events, not by stopping the device",
	.run = stream_events::run,
	.bytes = 128 * MIB,
	.repeats = 1,
	.variants = {
		{ "device-sync", "cudaDeviceSynchronize between the stages" },
		{ "events", "cudaStreamWaitEvent between the stages", "device-sync" },
	},
};
