/*
 * Copies of 4 bytes, then four times as many, and so on up to --size. Small ones show the latency
 * of a copy and large ones the rate of the link, which can carry both directions at once.
 */
#include "workloads/workload.h"

namespace bandwidth
{
enum {
	PAGEABLE,
	PINNED,
	BOTH_WAYS
};

static size_t next_size(size_t bytes, size_t largest)
{
	return bytes < largest && 4 * bytes > largest ? largest : 4 * bytes;
}

static void sweep(const char *lap, word *to, const word *from, size_t largest, cudaStream_t stream)
{
	for (size_t bytes = sizeof(word); bytes <= largest; bytes = next_size(bytes, largest)) {
		stopwatch_start(stream);
		CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
		stopwatch_lap(lap, bytes);
		CHECK(cudaStreamSynchronize(stream));
	}
}

static void sweep_both_ways(word *gpu_in, const word *in, word *out, const word *gpu_out,
			    size_t largest, cudaStream_t up, cudaStream_t down)
{
	for (size_t bytes = sizeof(word); bytes <= largest; bytes = next_size(bytes, largest)) {
		/* An event in the default stream waits for both of the others. */
		stopwatch_start(0);
		CHECK(cudaMemcpyAsync(gpu_in, in, bytes, cudaMemcpyHostToDevice, up));
		CHECK(cudaMemcpyAsync(out, gpu_out, bytes, cudaMemcpyDeviceToHost, down));
		stopwatch_lap("h2d+d2h", 2 * bytes);
		CHECK(cudaDeviceSynchronize());
	}
}

/* The reference rate: copies back to back, with no events or annotations among them. */
static void plain_loop(const char *lap, word *to, const word *from, size_t bytes,
		       cudaStream_t stream)
{
	const int copies = 4;
	stopwatch_start(stream);
	for (int i = 0; i < copies; i++)
		CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
	stopwatch_lap(lap, copies * bytes);
}

static void check_equal(const word *got, const word *expected, size_t n)
{
	for (size_t i = 0; i < n; i++)
		check_word(i, got[i], expected[i]);
}

static void run(struct job job)
{
	if (skip_unless(job.variant != BOTH_WAYS ||
				device_attribute(cudaDevAttrAsyncEngineCount) > 1,
			"this GPU has one copy engine"))
		return;
	cutide_memory memory =
		job.variant == PAGEABLE ? CUTIDE_MEMORY_PAGEABLE : CUTIDE_MEMORY_PINNED;
	word *in = host_words(memory, job.n), *out = host_words(memory, job.n),
	     *gpu = device_words(job.n);
	cudaStream_t stream = new_stream(cudaStreamDefault);

	if (job.variant == BOTH_WAYS) {
		word *gpu_out = uploaded(in, job.n);
		cudaStream_t down = new_stream(cudaStreamDefault);
		while (measured_pass())
			sweep_both_ways(gpu, in, out, gpu_out, job.bytes, stream, down);
		check_equal(out, in, job.n);
		CHECK(cudaMemcpy(out, gpu, job.bytes, cudaMemcpyDeviceToHost));
		know_overlap(BOTH_DIRECTIONS, MOSTLY);
	} else {
		while (measured_pass()) {
			sweep("h2d", gpu, in, job.bytes, stream);
			sweep("d2h", out, gpu, job.bytes, stream);
		}
		know_serial();
	}
	check_equal(out, in, job.n);

	if (job.variant == PINNED) {
		plain_loop("plain h2d loop", gpu, in, job.bytes, stream);
		plain_loop("plain d2h loop", out, gpu, job.bytes, stream);
	}
	for (size_t bytes = sizeof(word); bytes <= job.bytes; bytes = next_size(bytes, job.bytes)) {
		know_copies(memory, CUTIDE_MEMORY_DEVICE, 1, bytes);
		know_copies(CUTIDE_MEMORY_DEVICE, memory, 1, bytes);
	}
}
} // namespace bandwidth

const struct workload bandwidth_workload = {
	.name = "bandwidth",
	.lesson = "A copy needs megabytes to reach the rate of the link",
	.run = bandwidth::run,
	.bytes = GIB,
	.repeats = 2,
	.variants = {
		{ "pageable", "each size in each direction, from malloc memory" },
		{ "pinned", "each size in each direction, from pinned memory", "pageable" },
		{ "both-ways", "each size in both directions at once", "pinned" },
	},
};
