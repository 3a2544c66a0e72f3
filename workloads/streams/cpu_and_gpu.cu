/*
 * The CPU can work while the GPU does: between asynchronous calls and the wait for them, or while
 * a second thread drives the GPU. A thread that is joined as soon as it is started gains nothing.
 */
#include <pthread.h>

#include "workloads/streams/round_trip.cuh"

namespace cpu_and_gpu
{
enum {
	JOINED,
	ASYNC,
	THREAD
};

struct task {
	const char *range;
	const round_trip *trip;
	cudaStream_t stream;
};

static void *drive_gpu(void *argument)
{
	const task *t = (const task *)argument;
	cutide_name_thread("driver");
	cutide_range_push(t->range);
	t->trip->enqueue(chunk_of(t->trip->n, 0, 1), t->stream);
	CHECK(cudaGetLastError());
	CHECK(cudaStreamSynchronize(t->stream));
	cutide_range_pop();
	return NULL;
}

static pthread_t start_driver(task *t)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, drive_gpu, t) != 0)
		fail("cannot start a thread");
	return thread;
}

static void work_on_cpu(const word *in, word *out, size_t n)
{
	cutide_cpu_work_push("scramble");
	for (size_t i = 0; i < n; i++)
		out[i] = scrambled(in[i], ROUNDS_PER_COPY);
	cutide_range_pop();
}

static void run(struct job job)
{
	round_trip trip(CUTIDE_MEMORY_PINNED, job.n);
	task gpu = { job.name, &trip, new_stream(cudaStreamNonBlocking) };
	/* The CPU's share, which takes one core about as long as the rest takes an H100. */
	size_t n = job.n / 8192 + 1;
	word *in = host_words(CUTIDE_MEMORY_PAGEABLE, n),
	     *out = host_words(CUTIDE_MEMORY_PAGEABLE, n);

	while (measured_pass()) {
		if (job.variant == JOINED) {
			pthread_join(start_driver(&gpu), NULL);
			work_on_cpu(in, out, n);
		} else if (job.variant == ASYNC) {
			trip.enqueue(chunk_of(job.n, 0, 1), gpu.stream);
			work_on_cpu(in, out, n);
			CHECK(cudaStreamSynchronize(gpu.stream));
		} else {
			pthread_t driver = start_driver(&gpu);
			work_on_cpu(in, out, n);
			pthread_join(driver, NULL);
		}
	}

	check_scrambled(in, out, n, ROUNDS_PER_COPY);
	trip.conclude(1);
	know_serial();
	know_overlap(CPU_AND_GPU, job.variant == JOINED ? NEVER : MOSTLY);
}
} // namespace cpu_and_gpu

const struct workload cpu_and_gpu_workload = {
	.name = "cpu-and-gpu",
	.lesson = "Give the CPU work while the GPU runs",
	.run = cpu_and_gpu::run,
	.bytes = 128 * MIB,
	.repeats = 1,
	.variants = {
		{ "joined", "a second thread drives the GPU, and is joined at once" },
		{ "async", "one thread issues, works, then waits", "joined" },
		{ "thread", "the second thread is joined after the CPU's work", "joined" },
	},
};
