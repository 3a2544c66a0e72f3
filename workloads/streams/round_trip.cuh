/* The work that the stream workloads share: words go to the GPU, are scrambled, and come back. */
#pragma once

#include "workloads/scramble.cuh"

struct round_trip {
	cutide_memory memory;
	size_t n;
	word *in, *gpu, *out;

	round_trip(cutide_memory host_memory, size_t words)
	    : memory(host_memory), n(words), in(host_words(memory, n)), gpu(device_words(n)),
	      out(host_words(memory, n))
	{
	}

	void upload(chunk c, cudaStream_t stream) const
	{
		CHECK(cudaMemcpyAsync(gpu + c.at, in + c.at, c.bytes, cudaMemcpyHostToDevice,
				      stream));
	}

	void compute(chunk c, cudaStream_t stream) const
	{
		scramble<<<blocks_for(c.n), BLOCK_THREADS, 0, stream>>>(gpu + c.at, gpu + c.at, c.n,
									ROUNDS_PER_COPY);
	}

	void download(chunk c, cudaStream_t stream) const
	{
		CHECK(cudaMemcpyAsync(out + c.at, gpu + c.at, c.bytes, cudaMemcpyDeviceToHost,
				      stream));
	}

	void enqueue(chunk c, cudaStream_t stream) const
	{
		upload(c, stream);
		compute(c, stream);
		download(c, stream);
	}

	/* Checks the result, and states the work that it took in so many chunks. */
	void conclude(int chunks) const
	{
		check_scrambled(in, out, n, ROUNDS_PER_COPY);
		know("kernels", chunks);
		know_copies(memory, CUTIDE_MEMORY_DEVICE, chunks, n * sizeof(word));
		know_copies(CUTIDE_MEMORY_DEVICE, memory, chunks, n * sizeof(word));
	}
};

struct stream_set {
	cudaStream_t streams[MAX_STREAMS];

	stream_set(int count, unsigned flags)
	{
		for (int i = 0; i < count; i++)
			streams[i] = new_stream(flags);
	}

	cudaStream_t operator[](int index) const
	{
		return streams[index];
	}
};

/* A pipeline cannot hide its first upload and last download, so more chunks hide more. */
static void know_pipelined(int streams)
{
	know_overlap(COPY_AND_KERNEL, streams >= 4 ? MOSTLY : streams > 1 ? PARTLY : NEVER);
}
