/*
 * Packs a sort key as its difference from the key before: a byte with two lengths, and so many low
 * bytes of each half, in exclusive or. Unlike a slot it unpacks in registers, so that a merge can
 * compare it at once.
 */
#pragma once

#include <string.h>

#include "analysis/base/heap.h"

#define PACKED_KEY_BYTES_AT_MOST (1 + sizeof(struct sort_key))
/* Unpacking may read this far past the key's end. */
#define KEY_SLACK_BYTES sizeof(uint64_t)

/* Returns how many of the bytes matter. */
static inline unsigned put_low_bytes(char *out, uint64_t value)
{
	uint64_t little = GUINT64_TO_LE(value);
	memcpy(out, &little, sizeof(little));
	return value ? 8 - (unsigned)__builtin_clzll(value) / 8 : 0;
}

static inline uint64_t get_low_bytes(const char *in, unsigned count)
{
	uint64_t little;
	memcpy(&little, in, sizeof(little));
	/* In two steps, since a shift by 64 is undefined. */
	return GUINT64_FROM_LE(little) & ~(UINT64_MAX << 4 * count << 4 * count);
}

/* Returns the end of the packed key. */
static inline char *key_pack(char *out, struct sort_key key, struct sort_key before)
{
	unsigned major = put_low_bytes(out + 1, key.major ^ before.major);
	unsigned minor = put_low_bytes(out + 1 + major, key.minor ^ before.minor);
	*out = (char)(major << 4 | minor);
	return out + 1 + major + minor;
}

/* Turns the key before into the next. Returns the end of the packed key. */
static inline const char *key_unpack(const char *in, struct sort_key *key)
{
	unsigned major = (uint8_t)*in >> 4, minor = (uint8_t)*in & 15;
	key->major ^= get_low_bytes(in + 1, major);
	key->minor ^= get_low_bytes(in + 1 + major, minor);
	return in + 1 + major + minor;
}
