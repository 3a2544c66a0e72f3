#include "analysis/sort/spill_file.h"

#include <string.h>

struct block {
	uint32_t id, unread_bytes;
};

struct spill_file {
	struct block_store *store; /* owned */
	GError **error;
	GArray *blocks; /* struct block */
	size_t length;
	char *last_block; /* goes to the store once it is full */
};

struct spill_file *spill_file_new(struct block_store *store, GError **error)
{
	struct spill_file *spill = g_new(struct spill_file, 1);
	*spill = (struct spill_file){ block_store_ref(store), error,
				      g_array_new(false, false, sizeof(struct block)), 0,
				      g_malloc(STORE_BLOCK_BYTES) };
	return spill;
}

void spill_file_free(struct spill_file *spill)
{
	block_store_unref(spill->store);
	g_array_unref(spill->blocks);
	g_free(spill->last_block);
	g_free(spill);
}

size_t spill_file_length(const struct spill_file *spill)
{
	return spill->length;
}

static void store_block(struct spill_file *spill, size_t bytes)
{
	struct block block = { block_store_put(spill->store, spill->last_block, bytes,
					       spill->error),
			       (uint32_t)bytes };
	g_array_append_val(spill->blocks, block);
}

void spill_file_write(struct spill_file *spill, const void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		size_t offset = spill->length % STORE_BLOCK_BYTES;
		size_t part = MIN(bytes - done, STORE_BLOCK_BYTES - offset);
		memcpy(spill->last_block + offset, (const char *)data + done, part);
		done += part;
		spill->length += part;
		if (offset + part == STORE_BLOCK_BYTES)
			store_block(spill, STORE_BLOCK_BYTES);
	}
}

void spill_file_finish(struct spill_file *spill)
{
	if (spill->length % STORE_BLOCK_BYTES > 0)
		store_block(spill, spill->length % STORE_BLOCK_BYTES);
	g_clear_pointer(&spill->last_block, g_free);
}

bool spill_file_take(struct spill_file *spill, struct extent extent, char *data)
{
	for (size_t at = extent.start; at < extent.end && !*spill->error;) {
		struct block *block =
			&g_array_index(spill->blocks, struct block, at / STORE_BLOCK_BYTES);
		size_t offset = at % STORE_BLOCK_BYTES;
		size_t part = MIN(extent.end - at, STORE_BLOCK_BYTES - offset);
		block_store_get(spill->store, block->id, offset, data + (at - extent.start), part,
				spill->error);
		at += part;
		block->unread_bytes -= (uint32_t)part;
		if (block->unread_bytes == 0)
			block_store_release(spill->store, block->id);
	}
	return !*spill->error;
}
