/*
 * Delta encoding of the keys in a sorted run. Each half of a key is XORed with that of the previous
 * key, and only the low bytes of the result that are not zero are stored, after one byte that holds
 * both lengths. Unlike a slot, a key unpacks in registers, so that the merge can compare it at
 * once.
 */
#pragma once

#include <string.h>

#include "analysis/base/heap.h"

#define MAX_PACKED_KEY_BYTES (1 + sizeof(struct sort_key))
/* Unpacking may read this far past the key's end. */
#define KEY_SLACK_BYTES sizeof(uint64_t)

/* Writes all 8 bytes, and returns how many are left without the leading zeros. */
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
	/* Two shifts, since one shift by 64 is undefined. */
	return GUINT64_FROM_LE(little) & ~(UINT64_MAX << 4 * count << 4 * count);
}

/* Returns the end of the packed key. */
static inline char *key_pack(char *out, struct sort_key key, struct sort_key previous)
{
	unsigned major = put_low_bytes(out + 1, key.major ^ previous.major);
	unsigned minor = put_low_bytes(out + 1 + major, key.minor ^ previous.minor);
	*out = (char)(major << 4 | minor);
	return out + 1 + major + minor;
}

/* `key` holds the previous key, and is updated. Returns the end of the packed key. */
static inline const char *key_unpack(const char *in, struct sort_key *key)
{
	unsigned major = (uint8_t)*in >> 4, minor = (uint8_t)*in & 15;
	key->major ^= get_low_bytes(in + 1, major);
	key->minor ^= get_low_bytes(in + 1 + major, minor);
	return in + 1 + major + minor;
}
