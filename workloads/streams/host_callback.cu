/*
 * cudaLaunchHostFunc puts CPU work in a stream. It runs on a thread of the driver as soon as its
 * chunk is back, while the GPU works on the others. It must not call CUDA.
 */
#include "workloads/streams/round_trip.cuh"

namespace host_callback
{
enum {
	AFTERWARDS,
	CALLBACKS
};

struct task {
	const char *range;
	const word *words;
	size_t n;
	word total;
};

static void add_up(void *argument)
{
	task *t = (task *)argument;
	cutide_range_push(t->range);
	cutide_cpu_work_push("add up");
	word total = 0;
	for (size_t i = 0; i < t->n; i++)
		total += t->words[i];
	t->total = total;
	cutide_range_pop();
	cutide_range_pop();
}

static void run(struct job job)
{
	round_trip trip(CUTIDE_MEMORY_PINNED, job.n);
	stream_set streams(job.streams, cudaStreamNonBlocking);
	task tasks[MAX_STREAMS];

	while (measured_pass()) {
		for (int i = 0; i < job.streams; i++) {
			chunk c = chunk_of(job.n, i, job.streams);
			tasks[i] = { job.name, trip.out + c.at, c.n };
			trip.enqueue(c, streams[i]);
		}
		for (int i = 0; job.variant == CALLBACKS && i < job.streams; i++)
			CHECK(cudaLaunchHostFunc(streams[i], add_up, &tasks[i]));
		CHECK(cudaDeviceSynchronize());
		for (int i = 0; job.variant == AFTERWARDS && i < job.streams; i++)
			add_up(&tasks[i]);
	}

	trip.conclude(job.streams);
	for (int i = 0; i < job.streams; i++) {
		task again = tasks[i];
		again.range = "check";
		add_up(&again);
		check_word(i, tasks[i].total, again.total);
	}
	know_pipelined(job.streams);
	know_overlap(CPU_AND_GPU, job.variant == AFTERWARDS || job.streams == 1 ? NEVER : PARTLY);
}
} // namespace host_callback

const struct workload host_callback_workload = {
	.name = "host-callback",
	.lesson = "A callback starts CPU work as soon as its chunk is back",
	.run = host_callback::run,
	.bytes = 128 * MIB,
	.streams = 8,
	.repeats = 1,
	.variants = {
		{ "afterwards", "the CPU adds up the results when all are back" },
		{ "callbacks", "each stream has its own added up by cudaLaunchHostFunc", "afterwards" },
	},
};
