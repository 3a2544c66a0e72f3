/* Any number of bytes in a store, which are written in order and then read in any order. */
#pragma once

#include <stdbool.h>

#include "analysis/sort/block_store.h"

/* A stretch of a tape. */
struct extent {
	size_t start, end;
};

struct spill_file;

/* The first failure is set in *error, and stops all later work. */
struct spill_file *spill_file_new(struct block_store *store, GError **error);
void spill_file_free(struct spill_file *spill);

size_t spill_file_length(const struct spill_file *spill);
void spill_file_write(struct spill_file *spill, const void *data, size_t bytes);

/* Ends writing. */
void spill_file_finish(struct spill_file *spill);

/* Each byte can be taken once, since its room is then given back. False on failure. */
bool spill_file_take(struct spill_file *spill, struct extent extent, char *data);
