/*
 * A sorted run is one sorted batch of the external sorter: keys with their slots (padded items of
 * one size), delta-encoded in a spill file. It can be read only once.
 */
#pragma once

#include "analysis/sort/key_codec.h"
#include "analysis/sort/slot_codec.h"
#include "analysis/sort/spill_file.h"

/* A sorted run that is open for reading. Free it with g_free(). */
struct sorted_run {
	struct spill_file *spill; /* weak */
	const char *next, *end;	  /* the buffered bytes that are not yet unpacked */
	const char *refill_at;	  /* from here on, the buffer may end within an entry */
	struct extent unread;
	size_t buffer_bytes;
	char slot[]; /* the slot read last; the read buffer follows it */
};

/* Writes the keys of `order`, each with the slot that its index names. `count` is at least 1. */
struct extent sorted_run_write(struct spill_file *spill, const char *slots, size_t slot_bytes,
			       const struct heap_entry *order, size_t count);

struct sorted_run *sorted_run_open(struct spill_file *spill, struct extent extent,
				   size_t slot_bytes, size_t buffer_bytes);

bool sorted_run_refill(struct sorted_run *run, size_t slot_bytes);

/*
 * Reads the next slot into run->slot, and updates `key` from the previous key to the next. For the
 * first call, `key` must hold the first key. False at the end, or on failure.
 */
static inline bool sorted_run_next(struct sorted_run *run, size_t slot_bytes, struct sort_key *key)
{
	if (run->next >= run->refill_at && !sorted_run_refill(run, slot_bytes))
		return false;
	run->next = slot_unpack(key_unpack(run->next, key), run->slot, slot_bytes);
	return true;
}
