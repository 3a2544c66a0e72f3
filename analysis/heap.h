/* A priority queue that gives the least key first. GLib's allocates a node for each entry. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct sort_key {
	uint64_t major, minor;
};

static inline bool sort_key_less(struct sort_key a, struct sort_key b)
{
	return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

/* Equal keys are ordered by index. */
struct heap_entry {
	struct sort_key key;
	size_t index;
};

/* All zero is an empty heap. The least entry is entries[0]. Free `entries` with g_free(). */
struct heap {
	struct heap_entry *entries;
	size_t count, capacity;
};

static inline bool heap_entry_less(const struct heap_entry *a, const struct heap_entry *b)
{
	if (a->key.major != b->key.major)
		return a->key.major < b->key.major;
	if (a->key.minor != b->key.minor)
		return a->key.minor < b->key.minor;
	return a->index < b->index;
}

void heap_push(struct heap *heap, struct heap_entry entry);
void heap_pop(struct heap *heap);

/* Pops and pushes in one step. */
void heap_replace_least(struct heap *heap, struct heap_entry entry);
