#include "analysis/sort/entry_sort.h"

#include <string.h>

#define INSERTION_COUNT 16

static void insertion_sort(struct heap_entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct heap_entry entry = entries[i];
		size_t at = i;
		for (; at > 0 && heap_entry_less(&entry, &entries[at - 1]); at--)
			entries[at] = entries[at - 1];
		entries[at] = entry;
	}
}

/* Merges from the back, and touches only the entries that are out of place. */
static void merge(struct heap_entry *entries, size_t left, size_t count, struct heap_entry *scratch)
{
	size_t right = 0;
	while (left + right < count && heap_entry_less(&entries[left + right], &entries[left - 1]))
		right++;
	memcpy(scratch, entries + left, right * sizeof(*scratch));
	while (right > 0) {
		struct heap_entry *place = &entries[left + right - 1];
		bool from_left =
			left > 0 && heap_entry_less(&scratch[right - 1], &entries[left - 1]);
		*place = from_left ? entries[--left] : scratch[--right];
	}
}

void entries_sort(struct heap_entry *entries, size_t count, struct heap_entry *scratch)
{
	for (size_t first = 0; first < count; first += INSERTION_COUNT)
		insertion_sort(entries + first, MIN(INSERTION_COUNT, count - first));
	for (size_t width = INSERTION_COUNT; width < count; width *= 2)
		for (size_t first = 0; first + width < count; first += 2 * width)
			merge(entries + first, width, MIN(2 * width, count - first), scratch);
}
