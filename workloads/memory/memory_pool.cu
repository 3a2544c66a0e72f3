/*
 * cudaMalloc maps new memory and cudaFree waits for the whole device. A stream-ordered pool hands
 * the same block out again at once, if it may keep it: by default it gives all back at each wait.
 */
#include "workloads/scramble.cuh"

namespace memory_pool
{
enum {
	MALLOC,
	POOL
};

static cudaMemPool_t filled_pool(size_t bytes, cudaStream_t stream)
{
	cudaMemPoolProps properties = {};
	properties.allocType = cudaMemAllocationTypePinned;
	properties.location.type = cudaMemLocationTypeDevice;
	cudaMemPool_t pool;
	CHECK(cudaMemPoolCreate(&pool, &properties));
	uint64_t keep_bytes = UINT64_MAX;
	CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_bytes));

	/* Only the first request costs as much as a cudaMalloc. */
	void *block;
	CHECK(cudaMallocFromPoolAsync(&block, bytes, pool, stream));
	CHECK(cudaFreeAsync(block, stream));
	return pool;
}

static void run(struct job job)
{
	if (skip_unless(job.variant != POOL || device_attribute(cudaDevAttrMemoryPoolsSupported),
			"this GPU has no memory pools"))
		return;
	cudaStream_t stream = new_stream(cudaStreamNonBlocking);
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n), *scratch;
	cudaMemPool_t pool = job.variant == POOL ? filled_pool(job.bytes, stream) : NULL;

	while (measured_pass()) {
		CHECK(pool ? cudaMallocFromPoolAsync(&scratch, job.bytes, pool, stream)
			   : cudaMalloc(&scratch, job.bytes));
		scramble<<<blocks_for(job.n), BLOCK_THREADS, 0, stream>>>(in, scratch, job.n, 1);
		scramble<<<blocks_for(job.n), BLOCK_THREADS, 0, stream>>>(scratch, out, job.n, 1);
		CHECK(cudaStreamSynchronize(stream));
		CHECK(pool ? cudaFreeAsync(scratch, stream) : cudaFree(scratch));
	}

	CHECK(cudaStreamSynchronize(stream));
	check_scrambled(host, downloaded(out, job.n), job.n, 2);
	if (pool)
		CHECK(cudaMemPoolDestroy(pool));
	know("kernels", 2);
	know("allocations", 1);
	know("allocated_bytes", job.bytes);
}
} // namespace memory_pool

const struct workload memory_pool_workload = {
	.name = "memory-pool",
	.lesson = "Take scratch memory from a pool",
	.run = memory_pool::run,
	.bytes = 32 * MIB,
	.repeats = 20,
	.variants = {
		{ "malloc", "cudaMalloc and cudaFree in each pass" },
		{ "pool", "cudaMallocFromPoolAsync and cudaFreeAsync", "malloc" },
	},
};
