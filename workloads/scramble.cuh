/*
 * Work of any weight with a cheap check: each word is the state of a linear congruential
 * generator. The GPU advances it step by step, and the CPU jumps ahead to see where it must land.
 */
#pragma once

#include "workloads/workload.h"

/* On an H100 this many steps take longer than copying the word over PCIe 5. */
#define STEPS_PER_COPY 1536

static __host__ __device__ inline word scrambled(word state, unsigned steps)
{
#ifdef __CUDA_ARCH__
#pragma unroll 1 /* or the compiler folds several steps into one */
#endif
	for (unsigned i = 0; i < steps; i++)
		state = state * 1664525 + 1013904223;
	return state;
}

__global__ void scramble(const word *in, word *out, size_t n, unsigned steps)
{
	size_t i = thread_index();
	if (i < n)
		out[i] = scrambled(in[i], steps);
}

static void check_scrambled(const word *in, const word *out, size_t n, unsigned steps)
{
	word increment = scrambled(0, steps), multiplier = scrambled(1, steps) - increment;
	for (size_t i = 0; i < n; i++)
		check_word(i, out[i], in[i] * multiplier + increment);
}
