/*
 * Sorts any number of items in a fixed amount of memory, by spilling sorted runs to the nameless
 * file of a store.
 */
#pragma once

#include "analysis/base/heap.h"
#include "analysis/sort/block_store.h"

typedef struct sorter Sorter;

/* Items are copies of item_bytes each, aligned to 8. Those with equal keys keep the order of their
 * adding. */
struct sorter *sorter_new(size_t item_bytes, size_t memory_bytes);

/* Another of the same items, which shares the memory and the file, and may outlive the first. */
struct sorter *sorter_new_beside(const struct sorter *other);
void sorter_free(struct sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sorter, sorter_free)

/* How many items were added. */
int64_t sorter_count(const struct sorter *sorter);

/* Where it keeps its runs. It lasts as long as the sorter. */
struct block_store *sorter_store(const struct sorter *sorter);

/* A failure to spill is kept, and sorter_check() reports it. */
void sorter_add(struct sorter *sorter, struct sort_key key, const void *item);

/*
 * The next item in key order, valid until the next call; NULL at the end or after a failure.
 * The first call ends adding.
 */
void *sorter_next(struct sorter *sorter);

/* The key of the item that is next, or NULL. This too ends adding. */
const struct sort_key *sorter_peek(struct sorter *sorter);

/* False, with the cause, if spilling or reading back has failed. */
bool sorter_check(const struct sorter *sorter, GError **error);
