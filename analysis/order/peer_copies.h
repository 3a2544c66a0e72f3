/*
 * A peer copy counts on the device that it reads. It is pulled if it ran in a stream of the device
 * that it writes. Older traces do not say so, and there the stream's other work tells.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

/* The streams in which work other than peer copies ran. */
struct stream_homes {
	GHashTable *known; /* process id, device ordinal and stream id, hashed together */
	uint64_t last;
};

void stream_homes_init(struct stream_homes *homes);
void stream_homes_clear(struct stream_homes *homes);

/* Takes every kernel, copy and memset, in any order. */
void stream_homes_add(struct stream_homes *homes, const struct process *process,
		      const struct record *work);

/* Once all are in. */
bool copy_is_pulled(const struct stream_homes *homes, const struct process *process,
		    const struct record *copy);
