/*
 * Delta encoding of the slots in a sorted run. A slot is one item, padded. For each group of 32
 * 32-bit words, a mask says which differ from the previous slot, and their values follow it.
 * Neighbours in sorted order have most words in common.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A slot's size is a multiple of SLOT_ALIGN_BYTES. One mask covers SLOT_GROUP_BYTES. */
#define SLOT_ALIGN_BYTES 16
#define SLOT_GROUP_BYTES 128

static inline size_t max_packed_slot_bytes(size_t slot_bytes)
{
	return slot_bytes + sizeof(uint32_t) * (slot_bytes / SLOT_GROUP_BYTES + 1);
}

/* Compares four words. Bit i of the result is set if word i differs. */
static inline uint32_t changed_words(const char *a, const char *b)
{
#ifdef __SSE2__
	__m128i same =
		_mm_cmpeq_epi32(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));
	return _mm_movemask_ps(_mm_castsi128_ps(same)) ^ 15;
#else
	uint32_t mask = 0;
	for (size_t i = 0; i < 4; i++)
		mask |= (uint32_t)(memcmp(a + 4 * i, b + 4 * i, 4) != 0) << i;
	return mask;
#endif
}

/* Returns the end of what it wrote. */
static inline char *slot_pack(char *out, const char *slot, const char *previous, size_t bytes)
{
	for (size_t first = 0; first < bytes; first += SLOT_GROUP_BYTES) {
		uint32_t mask = 0;
#pragma GCC unroll 8
		for (size_t at = 0; at < SLOT_GROUP_BYTES; at += SLOT_ALIGN_BYTES) {
			if (first + at == bytes)
				break;
			mask |= changed_words(slot + first + at, previous + first + at) << at / 4;
		}
		memcpy(out, &mask, sizeof(mask));
		for (out += sizeof(mask); mask; mask &= mask - 1, out += 4)
			memcpy(out, slot + first + 4 * (size_t)__builtin_ctz(mask), 4);
	}
	return out;
}

/* `slot` holds the previous slot, and is updated. Returns the end of what it read. */
static inline const char *slot_unpack(const char *in, char *slot, size_t bytes)
{
	for (size_t first = 0; first < bytes; first += SLOT_GROUP_BYTES) {
		uint32_t mask;
		memcpy(&mask, in, sizeof(mask));
		for (in += sizeof(mask); mask; mask &= mask - 1, in += 4)
			memcpy(slot + first + 4 * (size_t)__builtin_ctz(mask), in, 4);
	}
	return in;
}
