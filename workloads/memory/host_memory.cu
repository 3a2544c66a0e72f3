/*
 * Five kinds of host memory feed the same kernel. A tracer sees only "pageable" and "pinned", and
 * nothing at all of a kernel that reaches into mapped memory, so the workload declares the rest.
 */
#include <stdlib.h>
#include <string.h>

#include "workloads/scramble.cuh"

namespace host_memory
{
static const cutide_memory kinds[] = { CUTIDE_MEMORY_PAGEABLE, CUTIDE_MEMORY_PINNED,
				       CUTIDE_MEMORY_REGISTERED, CUTIDE_MEMORY_WRITE_COMBINED,
				       CUTIDE_MEMORY_MAPPED };

static word *allocate(cutide_memory memory, size_t bytes)
{
	void *words;
	if (memory == CUTIDE_MEMORY_PINNED)
		CHECK(cudaHostAlloc(&words, bytes, cudaHostAllocDefault));
	else if (memory == CUTIDE_MEMORY_WRITE_COMBINED)
		CHECK(cudaHostAlloc(&words, bytes, cudaHostAllocWriteCombined));
	else if (memory == CUTIDE_MEMORY_MAPPED)
		CHECK(cudaHostAlloc(&words, bytes, cudaHostAllocMapped));
	else if (!(words = aligned_alloc(4 * KIB, bytes)))
		fail("out of memory; try a smaller --size");
	memset(words, 0xff, bytes);
	if (memory == CUTIDE_MEMORY_REGISTERED)
		CHECK(cudaHostRegister(words, bytes, cudaHostRegisterDefault));
	return (word *)words;
}

static void release(cutide_memory memory, word *words)
{
	if (memory == CUTIDE_MEMORY_REGISTERED)
		CHECK(cudaHostUnregister(words));
	if (memory == CUTIDE_MEMORY_PAGEABLE || memory == CUTIDE_MEMORY_REGISTERED)
		free(words);
	else
		CHECK(cudaFreeHost(words));
}

static void zero_copy(struct job job, word *in, word *out)
{
	word *gpu_in, *gpu_out;
	CHECK(cudaHostGetDevicePointer(&gpu_in, in, 0));
	CHECK(cudaHostGetDevicePointer(&gpu_out, out, 0));
	while (measured_pass()) {
		stopwatch_start(0);
		cutide_declare_bytes(CUTIDE_MEMORY_MAPPED, 2 * job.bytes);
		scramble<<<blocks_for(job.n), BLOCK_THREADS>>>(gpu_in, gpu_out, job.n, 1);
		stopwatch_lap("kernel", 2 * job.bytes);
		CHECK(cudaDeviceSynchronize());
	}
	know_declared(CUTIDE_MEMORY_MAPPED, 2 * job.bytes);
}

static void with_copies(struct job job, cutide_memory in_memory, const word *in,
			cutide_memory out_memory, word *out)
{
	word *gpu = device_words(job.n);
	while (measured_pass()) {
		stopwatch_start(0);
		cutide_label_next("input", in_memory);
		CHECK(cudaMemcpyAsync(gpu, in, job.bytes, cudaMemcpyHostToDevice));
		stopwatch_lap("h2d", job.bytes);
		scramble<<<blocks_for(job.n), BLOCK_THREADS>>>(gpu, gpu, job.n, 1);
		stopwatch_lap("kernel", 2 * job.bytes);
		cutide_label_next("output", out_memory);
		CHECK(cudaMemcpyAsync(out, gpu, job.bytes, cudaMemcpyDeviceToHost));
		stopwatch_lap("d2h", job.bytes);
		/* Wait only after the last lap, or it would include the host's time to wake. */
		CHECK(cudaDeviceSynchronize());
	}
	cutide_memory seen = in_memory == CUTIDE_MEMORY_PAGEABLE ? in_memory : CUTIDE_MEMORY_PINNED;
	know_copies(seen, CUTIDE_MEMORY_DEVICE, 1, job.bytes);
	know_copies(CUTIDE_MEMORY_DEVICE, seen, 1, job.bytes);
	know_buffer("input", in_memory, job.bytes);
	know_buffer("output", out_memory, job.bytes);
}

static void run(struct job job)
{
	cutide_memory memory = kinds[job.variant];
	if (skip_unless(memory != CUTIDE_MEMORY_REGISTERED ||
				device_attribute(cudaDevAttrHostRegisterSupported),
			"this system cannot register host memory") ||
	    skip_unless(memory != CUTIDE_MEMORY_MAPPED ||
				device_attribute(cudaDevAttrCanMapHostMemory),
			"this GPU cannot map host memory"))
		return;
	/* Write-combined memory bypasses the CPU's caches, so it is no place for what the CPU
	 * reads. */
	cutide_memory out_memory =
		memory == CUTIDE_MEMORY_WRITE_COMBINED ? CUTIDE_MEMORY_PINNED : memory;
	word *source = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = allocate(memory, job.bytes), *out = allocate(out_memory, job.bytes);
	memcpy(in, source, job.bytes);

	if (memory == CUTIDE_MEMORY_MAPPED)
		zero_copy(job, in, out);
	else
		with_copies(job, memory, in, out_memory, out);

	check_scrambled(source, out, job.n, 1);
	release(memory, in);
	release(out_memory, out);
	know("kernels", 1);
	know_serial();
}
} // namespace host_memory

const struct workload host_memory_workload = {
	.name = "host-memory",
	.lesson = "Any page-locked memory moves at the speed of the link",
	.run = host_memory::run,
	.bytes = 256 * MIB,
	.repeats = 2,
	.variants = {
		{ "pageable", "malloc" },
		{ "pinned", "cudaHostAlloc", "pageable" },
		{ "registered", "malloc, then cudaHostRegister", "pageable" },
		{ "write-combined", "cudaHostAllocWriteCombined, for the input", "pageable" },
		{ "mapped", "no copies: the kernel reads and writes host memory", "pageable" },
	},
};
