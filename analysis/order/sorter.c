#include "analysis/order/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/error.h"

/* More runs than this are merged in rounds, so that each keeps a read buffer worth having. */
#define MAX_FAN_IN 512
#define WRITE_BUFFER_BYTES (256 << 10)
#define READ_BUFFER_BYTES (256 << 10)

/* A sorted stretch of the file. Each slot in it is a key and then an item. */
struct run {
	off_t offset, end;
	char *buffer; /* owned, while the run is being merged */
	size_t position, filled;
};

struct sorter {
	size_t item_bytes, slot_bytes, memory_bytes;
	GError *error;
	bool reading;

	/* The items in memory, and their keys. */
	char *items;
	struct heap_entry *entries;
	size_t count, capacity, position;

	int file;
	off_t file_bytes;
	GByteArray *unwritten;
	GArray *runs;

	/* The merge in progress: an entry for each run that has a slot left. */
	struct heap heads;
	size_t read_bytes;
	bool least_taken;
};

static void run_clear(void *run)
{
	g_clear_pointer(&((struct run *)run)->buffer, g_free);
}

struct sorter *sorter_new(size_t item_bytes, size_t memory_bytes)
{
	struct sorter *sorter = g_new0(struct sorter, 1);
	sorter->item_bytes = item_bytes;
	sorter->slot_bytes = sizeof(struct sort_key) + (item_bytes + 7) / 8 * 8;
	sorter->memory_bytes = memory_bytes;
	/* Sorting needs room for the entries twice. */
	sorter->capacity =
		MAX(2, memory_bytes / (sorter->slot_bytes + 2 * sizeof(struct heap_entry)));
	sorter->items = g_try_malloc_n(sorter->capacity, sorter->slot_bytes);
	sorter->entries = g_try_new(struct heap_entry, sorter->capacity);
	if (!sorter->items || !sorter->entries)
		g_set_error(&sorter->error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "cannot reserve %zu bytes for sorting; ask for less memory",
			    memory_bytes);
	sorter->file = -1;
	sorter->unwritten = g_byte_array_new();
	sorter->runs = g_array_new(false, false, sizeof(struct run));
	g_array_set_clear_func(sorter->runs, run_clear);
	return sorter;
}

void sorter_free(struct sorter *sorter)
{
	if (sorter->file >= 0)
		close(sorter->file);
	g_clear_error(&sorter->error);
	g_free(sorter->items);
	g_free(sorter->entries);
	g_byte_array_unref(sorter->unwritten);
	g_array_unref(sorter->runs);
	g_free(sorter->heads.entries);
	g_free(sorter);
}

bool sorter_check(const struct sorter *sorter, GError **error)
{
	if (sorter->error)
		g_propagate_error(error, g_error_copy(sorter->error));
	return !sorter->error;
}

static void fail(struct sorter *sorter, int cause)
{
	if (!sorter->error)
		g_set_error(&sorter->error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "cannot sort the trace in %s: %s; set TMPDIR to a writable folder with "
			    "free space",
			    g_get_tmp_dir(), g_strerror(cause));
}

static void open_file(struct sorter *sorter)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cutide-sort-XXXXXX", NULL);
	sorter->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (sorter->file < 0)
		fail(sorter, errno);
	else
		unlink(path);
}

static void flush(struct sorter *sorter)
{
	for (size_t done = 0; done < sorter->unwritten->len && !sorter->error;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(sorter->file, sorter->unwritten->data + done,
						 sorter->unwritten->len - done));
		if (written < 0)
			fail(sorter, errno);
		else
			done += written;
	}
	sorter->file_bytes += sorter->unwritten->len;
	g_byte_array_set_size(sorter->unwritten, 0);
}

static void write_slot(struct sorter *sorter, const char *slot)
{
	g_byte_array_append(sorter->unwritten, (const guint8 *)slot, (guint)sorter->slot_bytes);
	if (sorter->unwritten->len >= WRITE_BUFFER_BYTES)
		flush(sorter);
}

static struct run end_run(struct sorter *sorter, off_t offset)
{
	flush(sorter);
	return (struct run){ .offset = offset, .end = sorter->file_bytes };
}

static int compare_entries(const void *a, const void *b)
{
	return heap_entry_less(a, b) ? -1 : heap_entry_less(b, a);
}

static void sort_memory(struct sorter *sorter)
{
	qsort(sorter->entries, sorter->count, sizeof(*sorter->entries), compare_entries);
}

static char *memory_slot(const struct sorter *sorter, size_t index)
{
	return sorter->items + index * sorter->slot_bytes;
}

static void spill(struct sorter *sorter)
{
	if (sorter->file < 0)
		open_file(sorter);
	sort_memory(sorter);
	off_t offset = sorter->file_bytes;
	for (size_t i = 0; i < sorter->count; i++)
		write_slot(sorter, memory_slot(sorter, sorter->entries[i].index));
	struct run run = end_run(sorter, offset);
	g_array_append_val(sorter->runs, run);
	sorter->count = 0;
}

void sorter_add(struct sorter *sorter, struct sort_key key, const void *item)
{
	if (sorter->error)
		return;
	if (sorter->count == sorter->capacity)
		spill(sorter);
	char *slot = memory_slot(sorter, sorter->count);
	memcpy(slot, &key, sizeof(key));
	memcpy(slot + sizeof(key), item, sorter->item_bytes);
	sorter->entries[sorter->count] = (struct heap_entry){ key, sorter->count };
	sorter->count++;
}

/* Gives the key of the slot at a run's position, reading on if need be. False at its end. */
static bool run_head(struct sorter *sorter, size_t index, struct heap_entry *head)
{
	struct run *run = &g_array_index(sorter->runs, struct run, index);
	if (run->position == run->filled) {
		size_t bytes = MIN(sorter->read_bytes, (size_t)(run->end - run->offset));
		if (bytes == 0) {
			run_clear(run);
			return false;
		}
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(sorter->file, run->buffer, bytes, run->offset));
		if (got != (ssize_t)bytes) {
			fail(sorter, got < 0 ? errno : EIO);
			return false;
		}
		run->offset += got;
		run->position = 0;
		run->filled = bytes;
	}
	memcpy(&head->key, run->buffer + run->position, sizeof(head->key));
	head->index = index;
	return true;
}

static void merge_begin(struct sorter *sorter, size_t first, size_t count)
{
	size_t bytes = MIN(READ_BUFFER_BYTES, sorter->memory_bytes / count);
	sorter->read_bytes = MAX(1, bytes / sorter->slot_bytes) * sorter->slot_bytes;
	sorter->least_taken = false;
	for (size_t i = first; i < first + count; i++) {
		g_array_index(sorter->runs, struct run, i).buffer = g_malloc(sorter->read_bytes);
		struct heap_entry head;
		if (run_head(sorter, i, &head))
			heap_push(&sorter->heads, head);
	}
}

static char *merge_next(struct sorter *sorter)
{
	struct run *runs = (struct run *)(void *)sorter->runs->data;
	if (sorter->least_taken) {
		struct heap_entry head = sorter->heads.entries[0];
		runs[head.index].position += sorter->slot_bytes;
		if (run_head(sorter, head.index, &head))
			heap_replace_least(&sorter->heads, head);
		else
			heap_pop(&sorter->heads);
	}
	sorter->least_taken = sorter->heads.count > 0 && !sorter->error;
	if (!sorter->least_taken)
		return NULL;
	const struct run *least = &runs[sorter->heads.entries[0].index];
	return least->buffer + least->position;
}

/* Merges neighbours, which keeps equal keys in the order of their adding. */
static void merge_round(struct sorter *sorter)
{
	guint merged = 0;
	for (size_t first = 0; first < sorter->runs->len && !sorter->error; first += MAX_FAN_IN) {
		off_t offset = sorter->file_bytes;
		merge_begin(sorter, first, MIN(MAX_FAN_IN, sorter->runs->len - first));
		for (const char *slot; (slot = merge_next(sorter));)
			write_slot(sorter, slot);
		run_clear(&g_array_index(sorter->runs, struct run, merged));
		g_array_index(sorter->runs, struct run, merged++) = end_run(sorter, offset);
	}
	g_array_set_size(sorter->runs, merged);
}

static void begin_reading(struct sorter *sorter)
{
	sorter->reading = true;
	if (sorter->runs->len == 0) {
		sort_memory(sorter);
		return;
	}
	spill(sorter);
	g_clear_pointer(&sorter->items, g_free);
	g_clear_pointer(&sorter->entries, g_free);
	while (sorter->runs->len > MAX_FAN_IN && !sorter->error)
		merge_round(sorter);
	if (!sorter->error)
		merge_begin(sorter, 0, sorter->runs->len);
}

void *sorter_next(struct sorter *sorter)
{
	if (!sorter->reading && !sorter->error)
		begin_reading(sorter);
	if (sorter->error)
		return NULL;
	char *slot = NULL;
	if (sorter->runs->len > 0)
		slot = merge_next(sorter);
	else if (sorter->position < sorter->count)
		slot = memory_slot(sorter, sorter->entries[sorter->position++].index);
	return slot ? slot + sizeof(struct sort_key) : NULL;
}
