/* Helpers that the unified-memory workloads share. CUDA 13 changed how calls name a location. */
#pragma once

#include "workloads/workload.h"

#if CUDART_VERSION >= 13000
const cudaMemLocation the_gpu = { cudaMemLocationTypeDevice, 0 };
const cudaMemLocation the_cpu = { cudaMemLocationTypeHost, 0 };

static void prefetch(const void *words, size_t bytes, cudaMemLocation to)
{
	CHECK(cudaMemPrefetchAsync(words, bytes, to, 0));
}
#else
const int the_gpu = 0, the_cpu = cudaCpuDeviceId;

static void prefetch(const void *words, size_t bytes, int to)
{
	CHECK(cudaMemPrefetchAsync(words, bytes, to));
}
#endif

/* Asking for more managed memory than is free can hang a GPU, so these workloads never do. */
static bool skip_unless_managed(size_t bytes)
{
	size_t free_bytes, total_bytes;
	CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
	return skip_unless(device_attribute(cudaDevAttrConcurrentManagedAccess),
			   "this system cannot move managed memory on demand") ||
	       skip_unless(free_bytes >= 2 * bytes, "too little of the GPU's memory is free");
}

/* The CPU reads a word of each page, which brings the page back. */
static void read_pages(const volatile word *words, size_t n)
{
	for (size_t i = 0; i < n; i += 4 * KIB / sizeof(word))
		(void)words[i];
}
