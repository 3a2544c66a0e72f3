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

static inline void heap_push(struct heap *heap, struct heap_entry entry)
{
	if (heap->count == heap->capacity) {
		heap->capacity = 2 * heap->capacity + 8;
		heap->entries = g_renew(struct heap_entry, heap->entries, heap->capacity);
	}
	size_t at = heap->count++;
	for (; at > 0 && heap_entry_less(&entry, &heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
		heap->entries[at] = heap->entries[(at - 1) / 2];
	heap->entries[at] = entry;
}

/* Pops and pushes in one step. */
static inline void heap_replace_least(struct heap *heap, struct heap_entry entry)
{
	size_t at = 0;
	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		if (child + 1 < heap->count &&
		    heap_entry_less(&heap->entries[child + 1], &heap->entries[child]))
			child++;
		if (!heap_entry_less(&heap->entries[child], &entry))
			break;
		heap->entries[at] = heap->entries[child];
	}
	heap->entries[at] = entry;
}

static inline void heap_pop(struct heap *heap)
{
	heap->count--;
	heap_replace_least(heap, heap->entries[heap->count]);
}
