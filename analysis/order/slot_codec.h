/*
 * Packs a block of 32-bit words as its differences from the block before: for each 64 words, a
 * mask of those that changed, and then their values. Sorted neighbours have most words in common.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline size_t packed_words_at_most(size_t words)
{
	return words + 2 * ((words + 63) / 64);
}

/* Returns the end of what it wrote. */
static inline uint32_t *slot_pack(uint32_t *out, const char *slot, const char *before, size_t words)
{
	for (size_t first = 0; first < words; first += 64) {
		uint32_t *mask_place = out;
		uint64_t mask = 0;
		out += 2;
		for (size_t i = first; i < words && i < first + 64; i++) {
			uint32_t word, old;
			memcpy(&word, slot + 4 * i, 4);
			memcpy(&old, before + 4 * i, 4);
			*out = word;
			out += word != old;
			mask |= (uint64_t)(word != old) << (i - first);
		}
		memcpy(mask_place, &mask, sizeof(mask));
	}
	return out;
}

/* Turns the block before into the next. Returns the end of what it read. */
static inline const uint32_t *slot_unpack(const uint32_t *in, char *slot, size_t words)
{
	for (size_t first = 0; first < words; first += 64) {
		uint64_t mask;
		memcpy(&mask, in, sizeof(mask));
		for (in += 2; mask; mask &= mask - 1)
			memcpy(slot + 4 * (first + __builtin_ctzll(mask)), in++, 4);
	}
	return in;
}
