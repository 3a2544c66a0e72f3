/* With peer access a copy between two GPUs takes one trip, over NVLink where there is one. */
#include "workloads/workload.h"

namespace peer_copy
{
enum {
	VIA_HOST,
	PEER
};

static void via_host(struct job job, word *to, const word *from)
{
	word *staging = host_words(CUTIDE_MEMORY_PINNED, job.n);
	while (measured_pass()) {
		CHECK(cudaMemcpy(staging, from, job.bytes, cudaMemcpyDeviceToHost));
		CHECK(cudaSetDevice(1));
		CHECK(cudaMemcpy(to, staging, job.bytes, cudaMemcpyHostToDevice));
		CHECK(cudaSetDevice(0));
	}
	know_copies(CUTIDE_MEMORY_DEVICE, CUTIDE_MEMORY_PINNED, 1, job.bytes);
	know_copies(CUTIDE_MEMORY_PINNED, CUTIDE_MEMORY_DEVICE, 1, job.bytes);
}

static void direct(struct job job, word *to, const word *from)
{
	CHECK(cudaDeviceEnablePeerAccess(1, 0));
	while (measured_pass()) {
		stopwatch_start(0);
		CHECK(cudaMemcpyPeerAsync(to, 1, from, 0, job.bytes));
		stopwatch_lap("p2p", job.bytes);
		CHECK(cudaDeviceSynchronize());
	}
	CHECK(cudaDeviceDisablePeerAccess(1));
	know_peer_copies(1, job.bytes);
}

static void run(struct job job)
{
	int devices, reachable;
	CHECK(cudaGetDeviceCount(&devices));
	if (skip_unless(devices > 1, "it needs two GPUs"))
		return;
	CHECK(cudaDeviceCanAccessPeer(&reachable, 0, 1));
	if (skip_unless(job.variant != PEER || reachable, "GPU 0 has no peer access to GPU 1"))
		return;
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n), *from = uploaded(host, job.n);
	CHECK(cudaSetDevice(1));
	word *to = device_words(job.n);
	CHECK(cudaSetDevice(0));

	(job.variant == PEER ? direct : via_host)(job, to, from);

	const word *result = downloaded(to, job.n);
	for (size_t i = 0; i < job.n; i++)
		check_word(i, result[i], host[i]);
}
} // namespace peer_copy

const struct workload peer_copy_workload = {
	.name = "peer-copy",
	.lesson = "Copy between GPUs directly",
	.run = peer_copy::run,
	.bytes = 256 * MIB,
	.repeats = 3,
	.variants = {
		{ "via-host", "from GPU 0 to pinned memory, then to GPU 1" },
		{ "peer", "cudaMemcpyPeerAsync with peer access", "via-host" },
	},
};
