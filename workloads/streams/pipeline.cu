/*
 * Work in one stream runs in order; work in different streams may overlap. With a chunk in each
 * stream, copies hide behind other chunks' kernels. The order of issue mattered on early GPUs,
 * which had one queue for each engine: see whether it does on yours.
 */
#include "workloads/streams/round_trip.cuh"

namespace pipeline
{
enum {
	SERIAL,
	TWO_STREAMS,
	DEPTH_FIRST,
	BREADTH_FIRST
};

static void serial(const round_trip &trip, chunk all, cudaStream_t stream)
{
	stopwatch_start(stream);
	trip.upload(all, stream);
	stopwatch_lap("h2d", all.bytes);
	trip.compute(all, stream);
	stopwatch_lap("kernel", 0);
	trip.download(all, stream);
	stopwatch_lap("d2h", all.bytes);
}

static void depth_first(const round_trip &trip, const stream_set &streams, int chunks)
{
	for (int i = 0; i < chunks; i++) {
		trip.upload(chunk_of(trip.n, i, chunks), streams[i]);
		trip.compute(chunk_of(trip.n, i, chunks), streams[i]);
		trip.download(chunk_of(trip.n, i, chunks), streams[i]);
	}
}

static void breadth_first(const round_trip &trip, const stream_set &streams, int chunks)
{
	for (int i = 0; i < chunks; i++)
		trip.upload(chunk_of(trip.n, i, chunks), streams[i]);
	for (int i = 0; i < chunks; i++)
		trip.compute(chunk_of(trip.n, i, chunks), streams[i]);
	for (int i = 0; i < chunks; i++)
		trip.download(chunk_of(trip.n, i, chunks), streams[i]);
}

static void run(struct job job)
{
	int chunks = job.variant == SERIAL ? 1 : job.variant == TWO_STREAMS ? 2 : job.streams;
	round_trip trip(CUTIDE_MEMORY_PINNED, job.n);
	stream_set streams(chunks, cudaStreamNonBlocking);

	while (measured_pass()) {
		if (job.variant == SERIAL)
			serial(trip, chunk_of(job.n, 0, 1), streams[0]);
		else if (job.variant == BREADTH_FIRST)
			breadth_first(trip, streams, chunks);
		else
			depth_first(trip, streams, chunks);
		CHECK(cudaDeviceSynchronize());
	}

	trip.conclude(chunks);
	if (chunks == 1)
		know_serial();
	know_pipelined(chunks);
}
} // namespace pipeline

const struct workload pipeline_workload = {
	.name = "pipeline",
	.lesson = "Streams hide copies behind kernels",
	.run = pipeline::run,
	.bytes = 256 * MIB,
	.streams = 8,
	.repeats = 1,
	.variants = {
		{ "serial", "upload, kernel and download in one stream" },
		{ "two-streams", "half of the data in each of two streams", "serial" },
		{ "depth-first", "N streams, issued chunk by chunk", "serial" },
		{ "breadth-first", "N streams, issued stage by stage", "serial" },
	},
};
