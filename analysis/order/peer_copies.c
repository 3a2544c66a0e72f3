#include "analysis/order/peer_copies.h"

#include "analysis/base/pair_table.h"

static uint64_t key_of(const struct process *process, uint32_t ordinal, uint32_t stream)
{
	return process->id * UINT64_C(0x9e3779b97f4a7c15) ^ (uint64_t)pair(ordinal + 1, stream);
}

static bool is_peer_copy(const struct record *work)
{
	return work->type == RECORD_COPY && work->data.direction == DIRECTION_P2P &&
	       work->data.peer_device != work->ordinal && !record_is_prefetch(work);
}

void stream_homes_init(struct stream_homes *homes)
{
	*homes = (struct stream_homes){ pair_table_new(NULL) };
}

void stream_homes_clear(struct stream_homes *homes)
{
	g_hash_table_unref(homes->known);
}

void stream_homes_add(struct stream_homes *homes, const struct process *process,
		      const struct record *work)
{
	uint64_t key = key_of(process, work->ordinal, work->stream);
	if (key == homes->last || is_peer_copy(work))
		return;
	homes->last = key;
	g_hash_table_add(homes->known, (void *)key);
}

bool copy_is_pulled(const struct stream_homes *homes, const struct process *process,
		    const struct record *copy)
{
	if (!is_peer_copy(copy))
		return false;
	if (copy->data.pulled)
		return true;
	uint32_t peer = copy->data.peer_device;
	if (g_hash_table_contains(homes->known,
				  (void *)key_of(process, copy->ordinal, copy->stream)))
		return false;
	const struct stream *stream =
		g_hash_table_lookup(process->streams, GUINT_TO_POINTER(copy->stream));
	return g_hash_table_contains(homes->known, (void *)key_of(process, peer, copy->stream)) ||
	       (stream && stream->ordinal == peer &&
		g_hash_table_contains(process->ordinals, GUINT_TO_POINTER(peer)));
}
