#include "plugin/babeltrace2/discards.h"

struct setback {
	uint64_t events, packets;
};

void discards_clear(struct discards *discards)
{
	g_clear_pointer(&discards->setbacks, g_hash_table_unref);
}

static struct setback *get_or_add_setback(struct discards *discards, const bt_stream *stream)
{
	if (!discards->setbacks)
		discards->setbacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct setback *setback = g_hash_table_lookup(discards->setbacks, stream);
	if (!setback) {
		setback = g_new0(struct setback, 1);
		g_hash_table_insert(discards->setbacks, (void *)stream, setback);
	}
	return setback;
}

/* `*count` is the counter's change modulo 2^64, and becomes its gain. */
static bool gains(uint64_t *setback, uint64_t *count)
{
	bool gained = *count <= INT64_MAX && *count > *setback;
	uint64_t left = gained ? 0 : *setback - *count;
	*count = gained ? *count - *setback : 0;
	*setback = left;
	return gained;
}

bool discards_take(struct discards *discards, const bt_message *message, uint64_t *count)
{
	const bt_stream *stream;
	*count = 0;
	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		stream = bt_message_discarded_events_borrow_stream_const(message);
		if (bt_message_discarded_events_get_count(message, count))
			return gains(&get_or_add_setback(discards, stream)->events, count);
		break;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		stream = bt_message_discarded_packets_borrow_stream_const(message);
		if (bt_message_discarded_packets_get_count(message, count))
			return gains(&get_or_add_setback(discards, stream)->packets, count);
		break;
	case BT_MESSAGE_TYPE_STREAM_END:
		if (discards->setbacks)
			g_hash_table_remove(discards->setbacks,
					    bt_message_stream_end_borrow_stream_const(message));
		return false;
	default:
		return false;
	}
	*count = 0;
	return true;
}
