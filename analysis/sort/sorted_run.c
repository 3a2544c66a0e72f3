#include "analysis/sort/sorted_run.h"

#define PACKING_BYTES 4096

static size_t max_entry_bytes(size_t slot_bytes)
{
	return MAX_PACKED_KEY_BYTES + max_packed_slot_bytes(slot_bytes);
}

struct extent sorted_run_write(struct spill_file *spill, const char *slots, size_t slot_bytes,
			       const struct heap_entry *order, size_t count)
{
	size_t start = spill_file_length(spill);
	g_autofree char *zeroes = g_malloc0(slot_bytes);
	g_autofree char *packed = g_malloc(PACKING_BYTES + max_entry_bytes(slot_bytes));
	const char *previous = zeroes;
	struct sort_key previous_key = order[0].key;
	for (size_t i = 0; i < count;) {
		char *out = packed;
		for (; i < count && out < packed + PACKING_BYTES; i++) {
			const char *slot = slots + order[i].index * slot_bytes;
			out = key_pack(out, order[i].key, previous_key);
			out = slot_pack(out, slot, previous, slot_bytes);
			previous_key = order[i].key;
			previous = slot;
		}
		spill_file_write(spill, packed, out - packed);
	}
	return (struct extent){ start, spill_file_length(spill) };
}

struct sorted_run *sorted_run_open(struct spill_file *spill, struct extent extent,
				   size_t slot_bytes, size_t buffer_bytes)
{
	buffer_bytes = MAX(buffer_bytes, 2 * max_entry_bytes(slot_bytes));
	struct sorted_run *run =
		g_malloc(sizeof(*run) + slot_bytes + buffer_bytes + KEY_SLACK_BYTES);
	const char *buffer = run->slot + slot_bytes;
	*run = (struct sorted_run){ spill, buffer, buffer, buffer, extent, buffer_bytes };
	memset(run->slot, 0, slot_bytes);
	return run;
}

bool sorted_run_refill(struct sorted_run *run, size_t slot_bytes)
{
	char *buffer = run->slot + slot_bytes;
	size_t kept = run->end - run->next, start = run->unread.start;
	size_t bytes = MIN(run->buffer_bytes - kept, run->unread.end - start);
	memmove(buffer, run->next, kept);
	if (bytes == 0 ||
	    !spill_file_take(run->spill, (struct extent){ start, start + bytes }, buffer + kept))
		return false;
	run->unread.start += bytes;
	run->next = buffer;
	run->end = run->refill_at = buffer + kept + bytes;
	if (run->unread.start < run->unread.end)
		run->refill_at -= max_entry_bytes(slot_bytes);
	return true;
}
