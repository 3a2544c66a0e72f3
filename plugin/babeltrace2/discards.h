/*
 * The counts of discarded events and packets. Babeltrace2 derives each from a counter in the
 * packets of a stream. LTTng's can step back for a packet, which gives a count of nearly 2^64 and
 * then counts the same events again. Here only what the counter gains over its highest value
 * counts.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

/* All zero at first. */
struct discards {
	GHashTable *setbacks; /* stream, weak -> how far its counters are below their highest */
};

void discards_clear(struct discards *discards);

/*
 * Give it every message but events. True if the message tells of a new loss; `*count` is then how
 * many events or packets that was, or 0 if it is unknown.
 */
bool discards_take(struct discards *discards, const bt_message *message, uint64_t *count);
