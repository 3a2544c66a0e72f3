/*
 * A running kernel can talk to the host through flags in mapped pinned memory. This one does its
 * first half, raises a flag and spins. The host sees the flag, uploads the second half in another
 * stream, and raises a flag back. To a tracer the spin looks like compute, so the kernel times it
 * and the host declares it. Either side gives up at a deadline: a tool or a setting that makes
 * launches or streams wait for each other would otherwise hang both.
 */
#include "workloads/scramble.cuh"

namespace handshake
{
const int64_t deadline_ns = 2000000000;
const unsigned rounds = 64;

struct flags {
	unsigned hungry, fed, gave_up;
	int64_t spin_ns;
};

static __device__ int64_t gpu_now_ns()
{
	int64_t time_ns;
	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time_ns));
	return time_ns;
}

static __device__ void ask_for_more(volatile flags *shared)
{
	int64_t start_ns = gpu_now_ns();
	shared->hungry = 1;
	__threadfence_system();
	while (!shared->fed && gpu_now_ns() - start_ns < deadline_ns)
		continue;
	shared->spin_ns = gpu_now_ns() - start_ns;
	shared->gave_up = !shared->fed;
	__threadfence_system();
}

/*
 * It runs as one block, so that __syncthreads holds back every thread. `in` is volatile because the
 * host uploads to it while the kernel runs.
 */
__global__ void two_halves(const volatile word *in, word *out, size_t n, volatile flags *shared)
{
	for (size_t i = threadIdx.x; i < n / 2; i += blockDim.x)
		out[i] = scrambled(in[i], rounds);
	__syncthreads();
	if (threadIdx.x == 0)
		ask_for_more(shared);
	__syncthreads();
	for (size_t i = n / 2 + threadIdx.x; i < n; i += blockDim.x)
		out[i] = scrambled(in[i], rounds);
}

static void wait_for_kernel(const volatile flags *shared)
{
	cutide_wait_push("second half");
	int64_t start_ns = now_ns();
	while (!shared->hungry && now_ns() - start_ns < deadline_ns)
		continue;
	cutide_range_pop();
}

static void run(struct job job)
{
	if (skip_unless(device_attribute(cudaDevAttrUnifiedAddressing),
			"this GPU cannot address host memory") ||
	    skip_unless(device_attribute(cudaDevAttrAsyncEngineCount) > 0,
			"this GPU cannot copy while a kernel runs"))
		return;
	size_t half = job.n / 2;
	word *host = host_words(CUTIDE_MEMORY_PINNED, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);
	cudaStream_t compute = new_stream(cudaStreamNonBlocking),
		     copy = new_stream(cudaStreamNonBlocking);
	volatile flags *shared;
	CHECK(cudaHostAlloc((void **)&shared, sizeof *shared, cudaHostAllocMapped));
	/* The result is right only if the kernel reads what is uploaded while it runs. */
	fill_random(host + half, half);

	while (measured_pass()) {
		shared->hungry = shared->fed = 0;
		two_halves<<<1, 1024, 0, compute>>>(in, out, job.n, shared);
		CHECK(cudaGetLastError());
		/* Makes a driver that batches launches send this one. */
		cudaStreamQuery(compute);
		wait_for_kernel(shared);
		if (!shared->hungry)
			fail("the kernel's flag did not come within 2 s");

		CHECK(cudaMemcpyAsync(in + half, host + half, job.bytes / 2, cudaMemcpyHostToDevice,
				      copy));
		CHECK(cudaStreamSynchronize(copy));
		cutide_signal("second half");
		shared->fed = 1;

		CHECK(cudaStreamSynchronize(compute));
		if (shared->gave_up)
			fail("the host's flag did not come within 2 s; is CUDA_LAUNCH_BLOCKING "
			     "set?");
		cutide_declare_spin("second half", shared->spin_ns);
		observe("spin_ns", shared->spin_ns);
	}

	check_scrambled(host, downloaded(out, job.n), job.n, rounds);
	CHECK(cudaFreeHost((void *)shared));
	know("kernels", 1);
	know("waits", 1);
	know("signals", 1);
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, 1, job.bytes / 2);
	know_overlap(COPY_AND_KERNEL, MOSTLY);
}
} // namespace handshake

const struct workload handshake_workload = {
	.name = "handshake",
	.lesson = "A running kernel and the host can signal each other",
	.run = handshake::run,
	.bytes = 8 * MIB,
	.max_bytes = 64 * MIB,
	.repeats = 10,
	.variants = {
		{ "flags", "the host uploads more data while the kernel spins on a flag" },
	},
};
