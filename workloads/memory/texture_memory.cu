/*
 * A texture object reads a CUDA array, which is laid out for neighbours in two dimensions, and the
 * hardware clamps coordinates at the edges. Plain loads share its cache on today's GPUs, so expect
 * simpler code rather than more speed.
 */
#include "workloads/workload.h"

namespace texture_memory
{
enum {
	GLOBAL,
	TEXTURE
};
const int width = 1024;
const size_t row_bytes = width * sizeof(word);

static __host__ __device__ int clamped(int value, int size)
{
	return value < 0 ? 0 : value < size ? value : size - 1;
}

static __host__ __device__ word box_sum(const word *image, int height, size_t i)
{
	int x = (int)(i % width), y = (int)(i / width);
	word sum = 0;
	for (int dy = -1; dy <= 1; dy++)
		for (int dx = -1; dx <= 1; dx++)
			sum += image[clamped(y + dy, height) * width + clamped(x + dx, width)];
	return sum;
}

__global__ void blur_global(const word *image, int height, word *out)
{
	out[thread_index()] = box_sum(image, height, thread_index());
}

__global__ void blur_texture(cudaTextureObject_t image, word *out)
{
	int x = (int)(thread_index() % width), y = (int)(thread_index() / width);
	word sum = 0;
	for (int dy = -1; dy <= 1; dy++)
		for (int dx = -1; dx <= 1; dx++)
			sum += tex2D<word>(image, (float)(x + dx) + 0.5f, (float)(y + dy) + 0.5f);
	out[thread_index()] = sum;
}

static void from_global(struct job job, const word *host, int height, word *out)
{
	word *image = device_words(job.n);
	while (measured_pass()) {
		CHECK(cudaMemcpy(image, host, job.bytes, cudaMemcpyHostToDevice));
		stopwatch_start(0);
		cutide_declare_bytes(CUTIDE_MEMORY_DEVICE, 9 * job.bytes);
		blur_global<<<blocks_for(job.n), BLOCK_THREADS>>>(image, height, out);
		stopwatch_lap("kernel", 9 * job.bytes);
		CHECK(cudaDeviceSynchronize());
	}
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, 1, job.bytes);
	know_declared(CUTIDE_MEMORY_DEVICE, 9 * job.bytes);
}

static void from_texture(struct job job, const word *host, int height, word *out)
{
	cudaChannelFormatDesc format = cudaCreateChannelDesc<word>();
	cudaArray_t array;
	CHECK(cudaMallocArray(&array, &format, width, height));
	cudaResourceDesc resource = {};
	resource.resType = cudaResourceTypeArray;
	resource.res.array.array = array;
	cudaTextureDesc sampling = {};
	sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
	cudaTextureObject_t image;
	CHECK(cudaCreateTextureObject(&image, &resource, &sampling, NULL));

	while (measured_pass()) {
		CHECK(cudaMemcpy2DToArray(array, 0, 0, host, row_bytes, row_bytes, height,
					  cudaMemcpyHostToDevice));
		stopwatch_start(0);
		cutide_declare_bytes(CUTIDE_MEMORY_TEXTURE, 9 * job.bytes);
		blur_texture<<<blocks_for(job.n), BLOCK_THREADS>>>(image, out);
		stopwatch_lap("kernel", 9 * job.bytes);
		CHECK(cudaDeviceSynchronize());
	}

	CHECK(cudaDestroyTextureObject(image));
	CHECK(cudaFreeArray(array));
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_ARRAY, 1, job.bytes);
	know_declared(CUTIDE_MEMORY_TEXTURE, 9 * job.bytes);
}

static void run(struct job job)
{
	int height = (int)(job.n / width);
	word *host = host_words(CUTIDE_MEMORY_PINNED, job.n), *out = device_words(job.n);

	(job.variant == TEXTURE ? from_texture : from_global)(job, host, height, out);

	const word *result = downloaded(out, job.n);
	for (size_t i = 0; i < job.n; i++)
		check_word(i, result[i], box_sum(host, height, i));
	know("kernels", 1);
	know_serial();
}
} // namespace texture_memory

const struct workload texture_memory_workload = {
	.name = "texture-memory",
	.lesson = "A texture handles the edges of an image in hardware",
	.run = texture_memory::run,
	.bytes = 32 * MIB,
	.max_bytes = 256 * MIB,
	.repeats = 5,
	.variants = {
		{ "global", "a 3 x 3 blur with plain loads" },
		{ "texture", "the same through a CUDA array and a texture object" },
	},
};
