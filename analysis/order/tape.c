#include "analysis/order/tape.h"

#include <string.h>

struct block {
	uint32_t stored, unread_bytes;
};

struct tape {
	struct store *store; /* owned */
	GError **error;
	GArray *blocks; /* struct block */
	size_t length;
	char *unstored; /* the last block, until it is full */
};

struct tape *tape_new(struct store *store, GError **error)
{
	struct tape *tape = g_new(struct tape, 1);
	*tape = (struct tape){ store_ref(store), error,
			       g_array_new(false, false, sizeof(struct block)), 0,
			       g_malloc(STORE_BLOCK_BYTES) };
	return tape;
}

void tape_free(struct tape *tape)
{
	store_unref(tape->store);
	g_array_unref(tape->blocks);
	g_free(tape->unstored);
	g_free(tape);
}

size_t tape_length(const struct tape *tape)
{
	return tape->length;
}

static void store_block(struct tape *tape, size_t bytes)
{
	struct block block = { store_put(tape->store, tape->unstored, bytes, tape->error),
			       (uint32_t)bytes };
	g_array_append_val(tape->blocks, block);
}

void tape_write(struct tape *tape, const void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		size_t offset = tape->length % STORE_BLOCK_BYTES;
		size_t part = MIN(bytes - done, STORE_BLOCK_BYTES - offset);
		memcpy(tape->unstored + offset, (const char *)data + done, part);
		done += part;
		tape->length += part;
		if (offset + part == STORE_BLOCK_BYTES)
			store_block(tape, STORE_BLOCK_BYTES);
	}
}

void tape_finish(struct tape *tape)
{
	if (tape->length % STORE_BLOCK_BYTES > 0)
		store_block(tape, tape->length % STORE_BLOCK_BYTES);
	g_clear_pointer(&tape->unstored, g_free);
}

bool tape_take(struct tape *tape, struct extent extent, char *data)
{
	for (size_t at = extent.start; at < extent.end && !*tape->error;) {
		struct block *block =
			&g_array_index(tape->blocks, struct block, at / STORE_BLOCK_BYTES);
		size_t offset = at % STORE_BLOCK_BYTES;
		size_t part = MIN(extent.end - at, STORE_BLOCK_BYTES - offset);
		store_get(tape->store, block->stored, offset, data + (at - extent.start), part,
			  tape->error);
		at += part;
		block->unread_bytes -= (uint32_t)part;
		if (block->unread_bytes == 0)
			store_release(tape->store, block->stored);
	}
	return !*tape->error;
}
