/*
 * Items are sorted in batches that fit the processor's cache, and each batch is stored as a sorted
 * run. A trace is nearly in order, so few of them overlap, and the merge opens each only when it
 * reaches its first key.
 */
#include "analysis/sort/sorter.h"

#include <string.h>

#include "analysis/sort/entry_sort.h"
#include "analysis/sort/sorted_run.h"

/* An eighth of a sorter's memory is for its batch and read buffers. The rest is for blocks. */
#define WORKING_MEMORY_DIVISOR 8
#define FIRST_BATCH_BYTES (256 << 10)
/* The batch doubles once sorted runs outnumber its items this many times, so both stay small. */
#define RUNS_PER_BATCH_ITEM 2
/* The first so many open sorted runs get a full-size read buffer; further ones get less. */
#define FULL_BUFFER_RUNS 16
#define READ_BUFFER_BYTES (32 << 10)

struct stored_run {
	struct extent extent;
	struct sorted_run *open; /* owned; NULL unless the merge is reading it */
};

struct sorter {
	size_t item_bytes;
	size_t working_bytes; /* for the batch, and later for reading */
	size_t slot_bytes;    /* an item, padded */
	GError *error;
	bool reading;
	struct block_store *store; /* weak: `spill` holds a reference */
	struct spill_file *spill;
	GArray *runs;	/* struct stored_run, oldest first */
	int64_t stored; /* the items in them */

	/* The batch being filled: its items, and their keys with their indexes. */
	char *slots;
	struct heap_entry *entries; /* twice the capacity: the second half is scratch space */
	size_t count, capacity;

	/* The merge. Each entry is the next key of a sorted run, with its index in `runs`. */
	struct heap unopened, open;
	char *current; /* a copy of the item returned last, since callers may change it */
};

static struct stored_run *run_at(const struct sorter *sorter, size_t index)
{
	return &g_array_index(sorter->runs, struct stored_run, index);
}

static void resize_batch(struct sorter *sorter, size_t capacity)
{
	g_free(sorter->slots);
	g_free(sorter->entries);
	sorter->capacity = capacity;
	sorter->slots = g_malloc0_n(capacity, sorter->slot_bytes);
	sorter->entries = g_new(struct heap_entry, 2 * capacity);
}

static struct sorter *sorter_new_in_store(struct block_store *store, size_t item_bytes,
					  size_t memory_bytes)
{
	struct sorter *sorter = g_new0(struct sorter, 1);
	sorter->item_bytes = item_bytes;
	sorter->slot_bytes =
		(item_bytes + SLOT_ALIGN_BYTES - 1) / SLOT_ALIGN_BYTES * SLOT_ALIGN_BYTES;
	sorter->working_bytes = memory_bytes / WORKING_MEMORY_DIVISOR;
	sorter->store = store;
	sorter->spill = spill_file_new(store, &sorter->error);
	sorter->runs = g_array_new(false, false, sizeof(struct stored_run));
	resize_batch(sorter,
		     MAX(2, MIN(sorter->working_bytes, FIRST_BATCH_BYTES) / sorter->slot_bytes));
	sorter->current = g_malloc(sorter->slot_bytes);
	return sorter;
}

struct sorter *sorter_new(size_t item_bytes, size_t memory_bytes)
{
	struct block_store *store =
		block_store_new(memory_bytes - 2 * (memory_bytes / WORKING_MEMORY_DIVISOR));
	struct sorter *sorter = sorter_new_in_store(store, item_bytes, memory_bytes);
	block_store_unref(store);
	return sorter;
}

struct sorter *sorter_new_beside(const struct sorter *other, size_t item_bytes)
{
	return sorter_new_in_store(other->store, item_bytes,
				   other->working_bytes * WORKING_MEMORY_DIVISOR);
}

void sorter_free(struct sorter *sorter)
{
	for (guint i = 0; i < sorter->runs->len; i++)
		g_free(run_at(sorter, i)->open);
	g_array_unref(sorter->runs);
	spill_file_free(sorter->spill);
	g_clear_error(&sorter->error);
	resize_batch(sorter, 0);
	g_free(sorter->unopened.entries);
	g_free(sorter->open.entries);
	g_free(sorter->current);
	g_free(sorter);
}

int64_t sorter_count(const struct sorter *sorter)
{
	return sorter->stored + (int64_t)sorter->count;
}

struct block_store *sorter_store(const struct sorter *sorter)
{
	return sorter->store;
}

bool sorter_check(const struct sorter *sorter, GError **error)
{
	if (sorter->error)
		g_propagate_error(error, g_error_copy(sorter->error));
	return !sorter->error;
}

static void store_batch(struct sorter *sorter)
{
	if (sorter->count > 0 && !sorter->error) {
		entries_sort(sorter->entries, sorter->count, sorter->entries + sorter->capacity);
		struct stored_run run = { sorted_run_write(sorter->spill, sorter->slots,
							   sorter->slot_bytes, sorter->entries,
							   sorter->count) };
		heap_push(&sorter->unopened,
			  (struct heap_entry){ sorter->entries[0].key, sorter->runs->len });
		g_array_append_val(sorter->runs, run);
	}
	sorter->stored += (int64_t)sorter->count;
	sorter->count = 0;
	if (sorter->runs->len > RUNS_PER_BATCH_ITEM * sorter->capacity)
		resize_batch(sorter, 2 * sorter->capacity);
}

void sorter_add(struct sorter *sorter, struct sort_key key, const void *item)
{
	if (sorter->count == sorter->capacity)
		store_batch(sorter);
	size_t index = sorter->count++;
	sorter->entries[index] = (struct heap_entry){ key, index };
	memcpy(sorter->slots + index * sorter->slot_bytes, item, sorter->item_bytes);
}

static inline bool must_open_run(const struct sorter *sorter)
{
	const struct heap *unopened = &sorter->unopened, *open = &sorter->open;
	return unopened->count > 0 &&
	       (open->count == 0 || heap_entry_less(unopened->entries, open->entries));
}

static void open_run(struct sorter *sorter)
{
	struct heap_entry head = sorter->unopened.entries[0];
	heap_pop(&sorter->unopened);
	size_t sharers =
		sorter->open.count < FULL_BUFFER_RUNS ? FULL_BUFFER_RUNS : sorter->runs->len;
	struct stored_run *run = run_at(sorter, head.index);
	run->open = sorted_run_open(sorter->spill, run->extent, sorter->slot_bytes,
				    MIN(READ_BUFFER_BYTES, sorter->working_bytes / sharers));
	if (sorted_run_next(run->open, sorter->slot_bytes, &head.key))
		heap_push(&sorter->open, head);
}

static void begin_reading(struct sorter *sorter)
{
	sorter->reading = true;
	store_batch(sorter);
	resize_batch(sorter, 0);
	spill_file_finish(sorter->spill);
	if (must_open_run(sorter))
		open_run(sorter);
}

static inline bool has_next(struct sorter *sorter)
{
	if (G_UNLIKELY(!sorter->reading))
		begin_reading(sorter);
	return sorter->open.count > 0 && !sorter->error;
}

const struct sort_key *sorter_peek(struct sorter *sorter)
{
	return has_next(sorter) ? &sorter->open.entries[0].key : NULL;
}

void *sorter_next(struct sorter *sorter)
{
	if (!has_next(sorter))
		return NULL;
	struct heap_entry *head = sorter->open.entries;
	struct stored_run *run = run_at(sorter, head->index);
	memcpy(sorter->current, run->open->slot, sorter->slot_bytes);
	if (sorted_run_next(run->open, sorter->slot_bytes, &head->key)) {
		if (sorter->open.count > 1)
			heap_replace_least(&sorter->open, *head);
	} else {
		g_clear_pointer(&run->open, g_free);
		heap_pop(&sorter->open);
	}
	if (must_open_run(sorter))
		open_run(sorter);
	return sorter->current;
}
