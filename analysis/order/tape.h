/* Any number of bytes in a store, which are written in order and then read in any order. */
#pragma once

#include <stdbool.h>

#include "analysis/order/store.h"

/* A stretch of a tape. */
struct extent {
	size_t start, end;
};

struct tape;

/* The first failure is set in *error, and stops all later work. */
struct tape *tape_new(struct store *store, GError **error);
void tape_free(struct tape *tape);

size_t tape_length(const struct tape *tape);
void tape_write(struct tape *tape, const void *data, size_t bytes);

/* Ends writing. */
void tape_finish(struct tape *tape);

/* Each byte can be taken once, since its room is then given back. False on failure. */
bool tape_take(struct tape *tape, struct extent extent, char *data);
