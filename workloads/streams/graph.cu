/*
 * When kernels are shorter than the call that launches them, the GPU waits for the host. A graph
 * records the sequence once and launches all of it with one call.
 */
#include "workloads/scramble.cuh"

namespace graph
{
enum {
	LAUNCHES,
	GRAPH
};
const unsigned kernels = 50;

static void enqueue(const word *in, word *out, size_t n, cudaStream_t stream)
{
	for (unsigned i = 0; i < kernels; i++)
		scramble<<<blocks_for(n), BLOCK_THREADS, 0, stream>>>(i ? out : in, out, n, 1);
}

static cudaGraphExec_t capture(const word *in, word *out, size_t n, cudaStream_t stream)
{
	cudaGraph_t recorded;
	cudaGraphExec_t runnable;
	CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
	enqueue(in, out, n, stream);
	CHECK(cudaStreamEndCapture(stream, &recorded));
	CHECK(cudaGraphInstantiate(&runnable, recorded, 0));
	CHECK(cudaGraphDestroy(recorded));
	CHECK(cudaGraphUpload(runnable, stream));
	return runnable;
}

static void run(struct job job)
{
	cudaStream_t stream = new_stream(cudaStreamNonBlocking);
	word *host = host_words(CUTIDE_MEMORY_PAGEABLE, job.n);
	word *in = uploaded(host, job.n), *out = device_words(job.n);
	cudaGraphExec_t runnable = job.variant == GRAPH ? capture(in, out, job.n, stream) : NULL;

	while (measured_pass()) {
		if (runnable)
			CHECK(cudaGraphLaunch(runnable, stream));
		else
			enqueue(in, out, job.n, stream);
		CHECK(cudaStreamSynchronize(stream));
	}

	check_scrambled(host, downloaded(out, job.n), job.n, kernels);
	if (runnable)
		CHECK(cudaGraphExecDestroy(runnable));
	know("kernels", kernels);
}
} // namespace graph

const struct workload graph_workload = {
	.name = "graph",
	.lesson = "A graph cures a loop that is bound by its launches",
	.run = graph::run,
	.bytes = 16 * KIB,
	.repeats = 10,
	.variants = {
		{ "launches", "50 tiny kernels, a call each" },
		{ "graph", "the same 50 in one cudaGraphLaunch", "launches" },
	},
};
