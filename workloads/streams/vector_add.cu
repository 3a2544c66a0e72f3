/*
 * Adding two vectors is nearly all copying. Pageable memory goes through the driver's staging
 * buffer, while the GPU reads pinned memory by itself. Cut into chunks with a stream each, the
 * sums travel back while later inputs still travel out.
 */
#include "workloads/workload.h"

namespace vector_add
{
enum {
	PAGEABLE,
	PINNED,
	PIPELINED
};

__global__ void add(const word *a, const word *b, word *sum, size_t n)
{
	size_t i = thread_index();
	if (i < n)
		sum[i] = a[i] + b[i];
}

struct vectors {
	word *a, *b, *sum;
};

static void in_one_piece(vectors host, vectors gpu, cutide_memory memory, size_t n)
{
	size_t bytes = n * sizeof(word);
	stopwatch_start(0);
	cutide_label_next("a", memory);
	CHECK(cudaMemcpy(gpu.a, host.a, bytes, cudaMemcpyHostToDevice));
	cutide_label_next("b", memory);
	CHECK(cudaMemcpy(gpu.b, host.b, bytes, cudaMemcpyHostToDevice));
	stopwatch_lap("h2d", 2 * bytes);

	cutide_declare_bytes(CUTIDE_MEMORY_DEVICE, 3 * bytes);
	add<<<blocks_for(n), BLOCK_THREADS>>>(gpu.a, gpu.b, gpu.sum, n);
	stopwatch_lap("kernel", 3 * bytes);

	cutide_label_next("sum", memory);
	CHECK(cudaMemcpy(host.sum, gpu.sum, bytes, cudaMemcpyDeviceToHost));
	stopwatch_lap("d2h", bytes);
}

static void enqueue(vectors host, vectors gpu, chunk c, cudaStream_t stream)
{
	cutide_label_next("a", CUTIDE_MEMORY_PINNED);
	CHECK(cudaMemcpyAsync(gpu.a + c.at, host.a + c.at, c.bytes, cudaMemcpyHostToDevice,
			      stream));
	cutide_label_next("b", CUTIDE_MEMORY_PINNED);
	CHECK(cudaMemcpyAsync(gpu.b + c.at, host.b + c.at, c.bytes, cudaMemcpyHostToDevice,
			      stream));

	cutide_declare_bytes(CUTIDE_MEMORY_DEVICE, 3 * c.bytes);
	add<<<blocks_for(c.n), BLOCK_THREADS, 0, stream>>>(gpu.a + c.at, gpu.b + c.at,
							   gpu.sum + c.at, c.n);

	cutide_label_next("sum", CUTIDE_MEMORY_PINNED);
	CHECK(cudaMemcpyAsync(host.sum + c.at, gpu.sum + c.at, c.bytes, cudaMemcpyDeviceToHost,
			      stream));
}

static void run(struct job job)
{
	cutide_memory memory =
		job.variant == PAGEABLE ? CUTIDE_MEMORY_PAGEABLE : CUTIDE_MEMORY_PINNED;
	int chunks = job.variant == PIPELINED ? job.streams : 1;

	cutide_range_push("prepare");
	vectors host = { host_words(memory, job.n), host_words(memory, job.n),
			 host_words(memory, job.n) };
	vectors gpu = { device_words(job.n), device_words(job.n), device_words(job.n) };
	cudaStream_t streams[MAX_STREAMS];
	for (int i = 0; i < chunks; i++)
		streams[i] = new_stream(cudaStreamNonBlocking);
	cutide_range_pop();

	while (measured_pass()) {
		if (job.variant == PIPELINED) {
			for (int i = 0; i < chunks; i++)
				enqueue(host, gpu, chunk_of(job.n, i, chunks), streams[i]);
			CHECK(cudaDeviceSynchronize());
		} else {
			in_one_piece(host, gpu, memory, job.n);
		}
	}

	cutide_range_push("check");
	for (size_t i = 0; i < job.n; i++)
		check_word(i, host.sum[i], host.a[i] + host.b[i]);
	cutide_range_pop();

	know("kernels", chunks);
	know_copies(memory, CUTIDE_MEMORY_DEVICE, 2 * chunks, 2 * job.bytes);
	know_copies(CUTIDE_MEMORY_DEVICE, memory, chunks, job.bytes);
	know_buffer("a", memory, job.bytes);
	know_buffer("b", memory, job.bytes);
	know_buffer("sum", memory, job.bytes);
	know_declared(CUTIDE_MEMORY_DEVICE, 3 * job.bytes);
	if (chunks == 1)
		know_serial();
	else
		know_overlap(BOTH_DIRECTIONS, chunks > 2 ? MOSTLY : PARTLY);
}
} // namespace vector_add

const struct workload vector_add_workload = {
	.name = "vector-add",
	.lesson = "Pin the host's memory, then pipeline the copies",
	.run = vector_add::run,
	.bytes = 256 * MIB,
	.streams = 8,
	.repeats = 1,
	.variants = {
		{ "pageable", "synchronous copies from malloc memory" },
		{ "pinned", "the same from cudaHostAlloc memory", "pageable" },
		{ "pipelined", "pinned, in chunks with a stream each", "pinned" },
	},
};
