#include "analysis/heap.h"

void heap_push(struct heap *heap, struct heap_entry entry)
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

void heap_replace_least(struct heap *heap, struct heap_entry entry)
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

void heap_pop(struct heap *heap)
{
	heap->count--;
	heap_replace_least(heap, heap->entries[heap->count]);
}
