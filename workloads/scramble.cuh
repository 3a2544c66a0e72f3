/*
 * A kernel that takes any chosen time and is cheap to check. Each word is the state of a linear
 * congruential generator. The GPU advances it round by round, and the CPU jumps to the result.
 */
#pragma once

#include "workloads/workload.h"

/* On an H100 this many rounds take longer than copying the word over PCIe 5. */
#define ROUNDS_PER_COPY 1536

static __host__ __device__ inline word scrambled(word state, unsigned rounds)
{
#ifdef __CUDA_ARCH__
#pragma unroll 1 /* or the compiler folds several rounds into one */
#endif
	for (unsigned i = 0; i < rounds; i++)
		state = state * 1664525 + 1013904223;
	return state;
}

__global__ void scramble(const word *in, word *out, size_t n, unsigned rounds)
{
	size_t i = thread_index();
	if (i < n)
		out[i] = scrambled(in[i], rounds);
}

static void check_scrambled(const word *in, const word *out, size_t n, unsigned rounds)
{
	word increment = scrambled(0, rounds), multiplier = scrambled(1, rounds) - increment;
	for (size_t i = 0; i < n; i++)
		check_word(i, out[i], in[i] * multiplier + increment);
}
