/* A run is a sequence of keys, each with a slot of one size, packed on a tape. It is read once. */
#pragma once

#include "analysis/sort/key_codec.h"
#include "analysis/sort/slot_codec.h"
#include "analysis/sort/spill_file.h"

/* One that is being read. Free it with g_free(). */
struct sorted_run {
	struct spill_file *spill; /* weak */
	const char *next, *end;	  /* the packed slots at hand */
	const char *refill_at;	  /* from here on they may end within a slot */
	struct extent unread;
	size_t buffer_bytes;
	char slot[]; /* the latest; the buffer follows it */
};

/* Writes the keys in `order`, with the slots at their indexes. There is at least one. */
struct extent sorted_run_write(struct spill_file *spill, const char *slots, size_t slot_bytes,
			       const struct heap_entry *order, size_t count);

struct sorted_run *sorted_run_open(struct spill_file *spill, struct extent extent,
				   size_t slot_bytes, size_t buffer_bytes);

bool sorted_run_refill(struct sorted_run *run, size_t slot_bytes);

/*
 * Reads the next slot into run->slot, and its key over the one before. The caller knows the first
 * key already, and starts with that. False at the run's end, or on failure.
 */
static inline bool sorted_run_next(struct sorted_run *run, size_t slot_bytes, struct sort_key *key)
{
	if (run->next >= run->refill_at && !sorted_run_refill(run, slot_bytes))
		return false;
	run->next = slot_unpack(key_unpack(run->next, key), run->slot, slot_bytes);
	return true;
}
