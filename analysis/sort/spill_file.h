/*
 * A spill file is temporary storage for any number of bytes, made of the blocks of a block store.
 * It is written from start to end, and then read in any order.
 */
#pragma once

#include <stdbool.h>

#include "analysis/sort/block_store.h"

/* A range of byte offsets in a spill file: [start, end). */
struct extent {
	size_t start, end;
};

struct spill_file;

/* The first failure is set in *error, and stops all later work. */
struct spill_file *spill_file_new(struct block_store *store, GError **error);
void spill_file_free(struct spill_file *spill);

size_t spill_file_length(const struct spill_file *spill);
void spill_file_write(struct spill_file *spill, const void *data, size_t bytes);

/* Call it after the last write and before the first read. */
void spill_file_finish(struct spill_file *spill);

/* Reads an extent and frees its space, so each byte can be read only once. False on failure. */
bool spill_file_take(struct spill_file *spill, struct extent extent, char *data);
