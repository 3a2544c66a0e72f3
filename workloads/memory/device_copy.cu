/* Device memory is far faster than the link, so data that is on the GPU should stay there. */
#include "workloads/workload.h"

namespace device_copy
{
enum {
	VIA_HOST,
	DIRECT
};

static void run(struct job job)
{
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *from = uploaded(host, job.n), *to = device_words(job.n);

	if (job.variant == VIA_HOST) {
		word *staging = host_words(CUTIDE_MEMORY_PINNED, job.n);
		while (measured_pass()) {
			stopwatch_start(0);
			CHECK(cudaMemcpy(staging, from, job.bytes, cudaMemcpyDeviceToHost));
			stopwatch_lap("d2h", job.bytes);
			CHECK(cudaMemcpy(to, staging, job.bytes, cudaMemcpyHostToDevice));
			stopwatch_lap("h2d", job.bytes);
		}
		know_copies(CUTIDE_MEMORY_DEVICE, CUTIDE_MEMORY_PINNED, 1, job.bytes);
		know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, 1, job.bytes);
	} else {
		while (measured_pass()) {
			stopwatch_start(0);
			CHECK(cudaMemcpy(to, from, job.bytes, cudaMemcpyDeviceToDevice));
			stopwatch_lap("d2d", job.bytes);
			/* Unlike the others, this cudaMemcpy returns before the copy ends. */
			CHECK(cudaDeviceSynchronize());
		}
		know_copies(CUTIDE_MEMORY_DEVICE, CUTIDE_MEMORY_DEVICE, 1, job.bytes);
	}

	const word *result = downloaded(to, job.n);
	for (size_t i = 0; i < job.n; i++)
		check_word(i, result[i], host[i]);
	know_serial();
}
} // namespace device_copy

const struct workload device_copy_workload = {
	.name = "device-copy",
	.lesson = "Copy on the device, not by way of the host",
	.run = device_copy::run,
	.bytes = 256 * MIB,
	.repeats = 3,
	.variants = {
		{ "via-host", "down to pinned memory and up again" },
		{ "direct", "cudaMemcpyDeviceToDevice", "via-host" },
	},
};
