/* The in-memory merge sort that orders each of the sorter's batches. */
#pragma once

#include "analysis/base/heap.h"

/*
 * Takes close to linear time if the entries are nearly in order, as those of a trace are. `scratch`
 * needs room for half of them.
 */
void entries_sort(struct heap_entry *entries, size_t count, struct heap_entry *scratch);
