#include "analysis/order/sorter.h"

#include <string.h>

#include "analysis/error.h"
#include "analysis/order/entry_sort.h"
#include "analysis/order/spill.h"

/* More runs than this are merged in rounds, so that each keeps a read buffer worth having. */
#define MAX_FAN_IN 1024
#define READ_BUFFER_BYTES (64 << 10)

struct sorter {
	size_t item_bytes, memory_bytes;
	size_t slot_bytes; /* a slot is a key and then an item */
	GError *error;
	bool reading;

	/* The slots in memory, and their order. */
	char *slots;
	struct heap_entry *entries; /* with room to sort them */
	size_t count, capacity, position;

	struct spill *spill; /* NULL while all fits in memory */
	GArray *runs;
	struct heap heads; /* of the merge in progress: each run that has a slot left */
	char *merged;	   /* a copy of the latest slot, since callers may change it */
};

static void run_clear(void *run)
{
	run_close(run);
}

struct sorter *sorter_new(size_t item_bytes, size_t memory_bytes)
{
	struct sorter *sorter = g_new0(struct sorter, 1);
	sorter->item_bytes = item_bytes;
	sorter->slot_bytes = sizeof(struct sort_key) + (item_bytes + 7) / 8 * 8;
	sorter->memory_bytes = memory_bytes;
	sorter->capacity =
		MAX(2, memory_bytes / (sorter->slot_bytes + 2 * sizeof(struct heap_entry)));
	sorter->slots = g_try_malloc0_n(sorter->capacity, sorter->slot_bytes);
	sorter->entries = g_try_new(struct heap_entry, 2 * sorter->capacity);
	if (!sorter->slots || !sorter->entries)
		g_set_error(&sorter->error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "cannot reserve %zu bytes for sorting; ask for less memory",
			    memory_bytes);
	sorter->runs = g_array_new(false, false, sizeof(struct run));
	g_array_set_clear_func(sorter->runs, run_clear);
	sorter->merged = g_malloc(sorter->slot_bytes);
	return sorter;
}

void sorter_free(struct sorter *sorter)
{
	g_clear_pointer(&sorter->spill, spill_free);
	g_clear_error(&sorter->error);
	g_free(sorter->slots);
	g_free(sorter->entries);
	g_array_unref(sorter->runs);
	g_free(sorter->heads.entries);
	g_free(sorter->merged);
	g_free(sorter);
}

bool sorter_check(const struct sorter *sorter, GError **error)
{
	if (sorter->error)
		g_propagate_error(error, g_error_copy(sorter->error));
	return !sorter->error;
}

static void sort_memory(struct sorter *sorter)
{
	entries_sort(sorter->entries, sorter->count, sorter->entries + sorter->capacity);
}

static char *memory_slot(const struct sorter *sorter, size_t index)
{
	return sorter->slots + index * sorter->slot_bytes;
}

static void spill_memory(struct sorter *sorter)
{
	if (!sorter->spill)
		sorter->spill = spill_new(sorter->slot_bytes, &sorter->error);
	sort_memory(sorter);
	for (size_t i = 0; i < sorter->count; i++)
		spill_write(sorter->spill, memory_slot(sorter, sorter->entries[i].index));
	struct run run = spill_end_run(sorter->spill);
	g_array_append_val(sorter->runs, run);
	sorter->count = 0;
}

void sorter_add(struct sorter *sorter, struct sort_key key, const void *item)
{
	if (sorter->error)
		return;
	if (sorter->count == sorter->capacity)
		spill_memory(sorter);
	char *slot = memory_slot(sorter, sorter->count);
	memcpy(slot, &key, sizeof(key));
	memcpy(slot + sizeof(key), item, sorter->item_bytes);
	sorter->entries[sorter->count] = (struct heap_entry){ key, sorter->count };
	sorter->count++;
}

static struct run *run_at(const struct sorter *sorter, size_t index)
{
	return &g_array_index(sorter->runs, struct run, index);
}

static bool next_head(struct sorter *sorter, size_t index, struct heap_entry *head)
{
	if (!run_next(sorter->spill, run_at(sorter, index)))
		return false;
	memcpy(&head->key, run_at(sorter, index)->slot, sizeof(head->key));
	head->index = index;
	return true;
}

static void merge_begin(struct sorter *sorter, size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++) {
		run_open(sorter->spill, run_at(sorter, i),
			 MIN(READ_BUFFER_BYTES, sorter->memory_bytes / count));
		struct heap_entry head;
		if (next_head(sorter, i, &head))
			heap_push(&sorter->heads, head);
	}
}

static char *merge_next(struct sorter *sorter)
{
	if (sorter->heads.count == 0 || sorter->error)
		return NULL;
	struct heap_entry head = sorter->heads.entries[0];
	memcpy(sorter->merged, run_at(sorter, head.index)->slot, sorter->slot_bytes);
	if (next_head(sorter, head.index, &head))
		heap_replace_least(&sorter->heads, head);
	else
		heap_pop(&sorter->heads);
	return sorter->merged;
}

/* Merges neighbours, which keeps equal keys in the order of their adding. */
static void merge_round(struct sorter *sorter)
{
	guint merged = 0;
	for (size_t first = 0; first < sorter->runs->len && !sorter->error; first += MAX_FAN_IN) {
		merge_begin(sorter, first, MIN(MAX_FAN_IN, sorter->runs->len - first));
		for (const char *slot; (slot = merge_next(sorter));)
			spill_write(sorter->spill, slot);
		run_close(run_at(sorter, merged));
		*run_at(sorter, merged++) = spill_end_run(sorter->spill);
	}
	g_array_set_size(sorter->runs, merged);
}

static void begin_reading(struct sorter *sorter)
{
	sorter->reading = true;
	if (!sorter->spill) {
		sort_memory(sorter);
		return;
	}
	spill_memory(sorter);
	g_clear_pointer(&sorter->slots, g_free);
	g_clear_pointer(&sorter->entries, g_free);
	while (sorter->runs->len > MAX_FAN_IN && !sorter->error)
		merge_round(sorter);
	if (!sorter->error)
		merge_begin(sorter, 0, sorter->runs->len);
}

void *sorter_next(struct sorter *sorter)
{
	if (sorter->error)
		return NULL;
	if (!sorter->reading)
		begin_reading(sorter);
	char *slot = NULL;
	if (sorter->spill)
		slot = merge_next(sorter);
	else if (sorter->entries && sorter->position < sorter->count)
		slot = memory_slot(sorter, sorter->entries[sorter->position++].index);
	return slot ? slot + sizeof(struct sort_key) : NULL;
}
