/*
 * A small cache in front of pair tables. A trace asks for the same few keys again and again, and a
 * GLib lookup costs a call, a callback and a division. One cache serves any number of tables, none
 * of which may drop or replace an entry, or be freed, while the cache is in use.
 */
#pragma once

#include "analysis/base/pair_table.h"

#define PAIR_CACHE_BITS 10

/* All zero is an empty cache. */
struct pair_cache {
	struct cached_pair {
		const GHashTable *table;
		const void *key;
		void *value;
	} entries[1 << PAIR_CACHE_BITS];
};

/* As g_hash_table_lookup(). */
static inline void *pair_cache_lookup(struct pair_cache *cache, GHashTable *table, const void *key)
{
	guint hash = pair_hash((void *)((uint64_t)key + (uint64_t)table));
	struct cached_pair *entry = &cache->entries[hash >> (32 - PAIR_CACHE_BITS)];
	if (G_LIKELY(entry->table == table && entry->key == key))
		return entry->value;
	void *value = g_hash_table_lookup(table, key);
	if (value)
		*entry = (struct cached_pair){ table, key, value };
	return value;
}

/* As pair_table_get_or_add(). */
static inline void *pair_cache_get_or_add(struct pair_cache *cache, GHashTable *table,
					  uint32_t first, uint32_t second, size_t bytes)
{
	void *value = pair_cache_lookup(cache, table, pair(first, second));
	return value ? value : pair_table_get_or_add(table, first, second, bytes);
}
