/* Hash tables whose key is two 32-bit numbers, packed into the key's pointer. */
#pragma once

#include <glib.h>
#include <stdint.h>

_Static_assert(sizeof(void *) == sizeof(uint64_t), "cutide needs a 64-bit machine");

static inline void *pair(uint32_t first, uint32_t second)
{
	return (void *)((uint64_t)first << 32 | second);
}

static inline uint32_t pair_first(const void *key)
{
	return (uint32_t)((uint64_t)key >> 32);
}

static inline uint32_t pair_second(const void *key)
{
	return (uint32_t)(uint64_t)key;
}

/* GLib's own hash of a pointer looks only at its lower half. */
static inline guint pair_hash(const void *key)
{
	return (guint)((uint64_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline GHashTable *pair_table_new(GDestroyNotify free_value)
{
	return g_hash_table_new_full(pair_hash, NULL, NULL, free_value);
}

static inline void pair_table_free(void *table)
{
	g_hash_table_unref(table);
}

/* The value at a key, which starts as `bytes` zeroes. */
static inline void *pair_table_get_or_add(GHashTable *table, uint32_t first, uint32_t second,
					  size_t bytes)
{
	void *value = g_hash_table_lookup(table, pair(first, second));
	if (!value) {
		value = g_malloc0(bytes);
		g_hash_table_insert(table, pair(first, second), value);
	}
	return value;
}

/* Loops over a hash table's values; `key` is a void *. */
#define FOR_EACH_ENTRY(table, key, value)                                   \
	for (GHashTableIter iterator,                                       \
	     *once = (g_hash_table_iter_init(&iterator, table), &iterator); \
	     g_hash_table_iter_next(once, &(key), (void **)&(value));)
