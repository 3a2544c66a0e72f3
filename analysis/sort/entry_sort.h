#pragma once

#include "analysis/base/heap.h"

/*
 * Sorts in time close to linear when entries are near their places, as those of a trace are.
 * `spare` needs room for half of them.
 */
void entries_sort(struct heap_entry *entries, size_t count, struct heap_entry *spare);
