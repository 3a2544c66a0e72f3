/*
 * All host threads share the one legacy default stream, so their kernels take turns. Naming
 * cudaStreamPerThread, or compiling with --default-stream per-thread, gives each its own.
 */
#include <pthread.h>

#include "workloads/scramble.cuh"

namespace per_thread_streams
{
enum {
	LEGACY,
	PER_THREAD
};
const unsigned rounds = 1 << 21;

struct task {
	const char *range;
	cudaStream_t stream;
	const word *in;
	word *out;
	size_t n;
	pthread_t thread;
};

static void *work(void *argument)
{
	const task *t = (const task *)argument;
	cutide_name_thread("worker");
	/* A range owns the launches of its own thread only. */
	cutide_range_push(t->range);
	scramble<<<blocks_for(t->n), BLOCK_THREADS, 0, t->stream>>>(t->in, t->out, t->n, rounds);
	CHECK(cudaGetLastError());
	CHECK(cudaStreamSynchronize(t->stream));
	cutide_range_pop();
	return NULL;
}

static void run(struct job job)
{
	cudaStream_t stream = job.variant == LEGACY ? cudaStreamLegacy : cudaStreamPerThread;
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);
	task tasks[MAX_STREAMS];

	while (measured_pass()) {
		for (int i = 0; i < job.streams; i++) {
			chunk c = chunk_of(job.n, i, job.streams);
			tasks[i] = { job.name, stream, in + c.at, out + c.at, c.n };
			if (pthread_create(&tasks[i].thread, NULL, work, &tasks[i]) != 0)
				fail("cannot start a thread");
		}
		for (int i = 0; i < job.streams; i++)
			pthread_join(tasks[i].thread, NULL);
	}

	check_scrambled(host, downloaded(out, job.n), job.n, rounds);
	know("kernels", job.streams);
	know_overlap(TWO_KERNELS, job.variant == LEGACY || job.streams == 1 ? NEVER : MOSTLY);
}
} // namespace per_thread_streams

const struct workload per_thread_streams_workload = {
	.name = "per-thread-streams",
	.lesson = "Threads need streams of their own",
	.run = per_thread_streams::run,
	.bytes = 32 * KIB,
	.max_bytes = MIB,
	.streams = 4,
	.repeats = 1,
	.variants = {
		{ "legacy", "each thread launches a small kernel into the default stream" },
		{ "per-thread", "each launches it into cudaStreamPerThread", "legacy" },
	},
};
