/*
 * Is the GPU faster? It depends on what is timed. A launch returns at once, so a host clock around
 * it measures nothing; CUDA events, shown beside it, tell the truth. The kernel alone beats the
 * CPU easily, but with its copies it wins only when there is more to do for each word.
 */
#include "workloads/scramble.cuh"

namespace cpu_vs_gpu
{
enum {
	CPU,
	UNWAITED,
	KERNEL_ONLY,
	WITH_TRANSFERS,
	PINNED,
	HEAVY_CPU,
	HEAVY_GPU
};

__global__ void add(const word *a, const word *b, word *sum, size_t n, unsigned rounds)
{
	size_t i = thread_index();
	if (i < n)
		sum[i] = scrambled(a[i] + b[i], rounds);
}

static void on_cpu(struct job job, const word *a, const word *b, word *sum, unsigned rounds)
{
	while (measured_pass()) {
		cutide_cpu_work_push("add");
		for (size_t i = 0; i < job.n; i++)
			sum[i] = scrambled(a[i] + b[i], rounds);
		cutide_range_pop();
	}
}

static const word *kernel_only(struct job job, const word *a, const word *b)
{
	word *gpu_a = uploaded(a, job.n), *gpu_b = uploaded(b, job.n),
	     *gpu_sum = device_words(job.n);
	stopwatch_start(0);
	while (measured_pass()) {
		add<<<blocks_for(job.n), BLOCK_THREADS>>>(gpu_a, gpu_b, gpu_sum, job.n, 0);
		stopwatch_lap("kernel", 3 * job.bytes);
		if (job.variant != UNWAITED)
			CHECK(cudaDeviceSynchronize());
	}
	return downloaded(gpu_sum, job.n);
}

static void with_transfers(struct job job, const word *a, const word *b, word *sum, unsigned rounds)
{
	word *gpu_a = device_words(job.n), *gpu_b = device_words(job.n);
	while (measured_pass()) {
		stopwatch_start(0);
		CHECK(cudaMemcpy(gpu_a, a, job.bytes, cudaMemcpyHostToDevice));
		CHECK(cudaMemcpy(gpu_b, b, job.bytes, cudaMemcpyHostToDevice));
		stopwatch_lap("h2d", 2 * job.bytes);
		add<<<blocks_for(job.n), BLOCK_THREADS>>>(gpu_a, gpu_b, gpu_a, job.n, rounds);
		stopwatch_lap("kernel", 3 * job.bytes);
		CHECK(cudaMemcpy(sum, gpu_a, job.bytes, cudaMemcpyDeviceToHost));
		stopwatch_lap("d2h", job.bytes);
	}
}

static void run(struct job job)
{
	unsigned rounds = job.variant >= HEAVY_CPU ? 16 : 0;
	cutide_memory memory =
		job.variant == PINNED ? CUTIDE_MEMORY_PINNED : CUTIDE_MEMORY_PAGEABLE;
	word *a = host_words(memory, job.n), *b = host_words(memory, job.n),
	     *sum = host_words(memory, job.n);
	const word *result = sum;

	if (job.variant == CPU || job.variant == HEAVY_CPU) {
		on_cpu(job, a, b, sum, rounds);
	} else if (job.variant == UNWAITED || job.variant == KERNEL_ONLY) {
		result = kernel_only(job, a, b);
		know("kernels", 1);
	} else {
		with_transfers(job, a, b, sum, rounds);
		know("kernels", 1);
		know_copies(memory, CUTIDE_MEMORY_DEVICE, 2, 2 * job.bytes);
		know_copies(CUTIDE_MEMORY_DEVICE, memory, 1, job.bytes);
	}

	for (size_t i = 0; i < job.n; i++)
		a[i] += b[i];
	check_scrambled(a, result, job.n, rounds);
	know_serial();
}
} // namespace cpu_vs_gpu

const struct workload cpu_vs_gpu_workload = {
	.name = "cpu-vs-gpu",
	.lesson = "Time the GPU with events, and count its copies against it",
	.run = cpu_vs_gpu::run,
	.bytes = 256 * MIB,
	.repeats = 1,
	.variants = {
		{ "cpu", "one core adds the vectors" },
		{ "unwaited", "the mistake: timing a launch without waiting for it" },
		{ "kernel-only", "the kernel, with its data in place", "cpu" },
		{ "with-transfers", "the kernel and its pageable copies" },
		{ "pinned", "the kernel and pinned copies", "with-transfers" },
		{ "heavy-cpu", "one core, with 16 more steps for each word" },
		{ "heavy-gpu", "the same on the GPU, with pageable copies", "heavy-cpu" },
	},
};
