/* Memory, streams and events that last until the variant ends. */
#include <stdlib.h>

#include "workloads/framework/framework.h"

struct resource {
	enum {
		PAGEABLE,
		PINNED,
		DEVICE,
		STREAM,
		EVENT
	} kind;
	void *handle;
	struct resource *older;
};

static struct resource *newest;

static void *keep(struct resource resource)
{
	resource.older = newest;
	newest = malloc(sizeof *newest);
	if (!newest || !resource.handle)
		fail("out of memory; try a smaller --size");
	*newest = resource;
	return resource.handle;
}

void resources_release(void)
{
	while (newest) {
		struct resource resource = *newest;
		free(newest);
		newest = resource.older;
		switch (resource.kind) {
		case PAGEABLE:
			free(resource.handle);
			break;
		case PINNED:
			CHECK(cudaFreeHost(resource.handle));
			break;
		case DEVICE:
			CHECK(cudaFree(resource.handle));
			break;
		case STREAM:
			CHECK(cudaStreamDestroy(resource.handle));
			break;
		case EVENT:
			CHECK(cudaEventDestroy(resource.handle));
			break;
		}
	}
}

void fill_random(word *words, size_t n)
{
	/* It is never reset, so a result left by an earlier variant cannot pass a check. */
	static uint64_t counter;
	uint64_t first = counter;
	for (size_t i = 0; i < n; i++)
		words[i] = (word)((first + i) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
	counter += n;
}

word *host_words(enum cutide_memory pageable_or_pinned, size_t n)
{
	void *words = NULL;
	if (pageable_or_pinned == CUTIDE_MEMORY_PINNED) {
		CHECK(cudaHostAlloc(&words, n * sizeof(word), cudaHostAllocDefault));
		keep((struct resource){ PINNED, words });
	} else {
		words = keep((struct resource){ PAGEABLE, malloc(n * sizeof(word)) });
	}
	/* Outputs are filled too, which keeps their first page faults out of the measured part. */
	fill_random(words, n);
	return words;
}

word *device_words(size_t n)
{
	void *words = NULL;
	CHECK(cudaMalloc(&words, n * sizeof(word)));
	return keep((struct resource){ DEVICE, words });
}

word *uploaded(const word *host, size_t n)
{
	word *device = device_words(n);
	CHECK(cudaMemcpy(device, host, n * sizeof(word), cudaMemcpyHostToDevice));
	return device;
}

word *downloaded(const word *device, size_t n)
{
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, n);
	CHECK(cudaMemcpy(host, device, n * sizeof(word), cudaMemcpyDeviceToHost));
	return host;
}

cudaStream_t new_stream(unsigned flags)
{
	cudaStream_t stream = NULL;
	CHECK(cudaStreamCreateWithFlags(&stream, flags));
	return keep((struct resource){ STREAM, stream });
}

cudaEvent_t new_event(unsigned flags)
{
	cudaEvent_t event = NULL;
	CHECK(cudaEventCreateWithFlags(&event, flags));
	return keep((struct resource){ EVENT, event });
}
