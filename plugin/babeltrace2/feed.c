#include "plugin/babeltrace2/feed.h"

#include "analysis/base/capped.h"
#include "analysis/base/error.h"
#include "analysis/base/units.h"

#define RELAY_BYTES (2 << 20)

static void order_events(void *ordering, void *items, size_t count, GError **error)
{
	const struct event *events = items;
	for (size_t i = 0; i < count && ordering_add(ordering, &events[i], error);)
		i++;
}

void feed_open(struct feed *feed, size_t memory_bytes)
{
	*feed = (struct feed){ event_reader_new(), ordering_new(memory_bytes) };
	feed->relay = relay_new("cutide-intake", sizeof(struct event), RELAY_BYTES, order_events,
				feed->ordering);
}

void feed_close(struct feed *feed)
{
	g_clear_pointer(&feed->relay, relay_free);
	g_clear_pointer(&feed->reader, event_reader_free);
	g_clear_pointer(&feed->ordering, ordering_free);
	discards_clear(&feed->discards);
}

void feed_watch(struct feed *feed, bool (*interrupted)(void *data), void *data)
{
	struct progress *progress = ordering_progress(feed->ordering);
	progress->interrupted = interrupted;
	progress->data = data;
	progress_show(progress);
	progress_begin(progress, "reading", 0, "events");
}

static bool feed_event(struct feed *feed, const bt_message *message, GError **error)
{
	/* Between messages it is Babeltrace2 that stops. */
	progress_advance(ordering_progress(feed->ordering));
	enum read_result result = event_reader_read_into(feed->reader, message, feed->relay, error);
	feed->foreign_events += result == READ_FOREIGN;
	return result == READ_OURS ? relay_add(feed->relay) || relay_drain(feed->relay, error)
				   : result == READ_FOREIGN;
}

bool feed_message(struct feed *feed, const bt_message *message, GError **error)
{
	bt_message_type type = bt_message_get_type(message);
	if (type == BT_MESSAGE_TYPE_EVENT)
		return feed_event(feed, message, error);
	struct losses *losses = &feed->losses;
	uint64_t count;
	if (!discards_take(&feed->discards, message, &count))
		return true;
	add_capped(type == BT_MESSAGE_TYPE_DISCARDED_EVENTS ? &losses->discarded_events
							    : &losses->discarded_packets,
		   capped(count));
	losses->uncounted_gaps += count == 0;
	return true;
}

void feed_keep_range(struct feed *feed, const char *range)
{
	if (range)
		names_keep_apart(ordering_catalog(feed->ordering)->names, range);
}

static void hand_over_losses(struct feed *feed)
{
	struct losses *losses = &ordering_catalog(feed->ordering)->losses;
	add_capped(&losses->discarded_events, feed->losses.discarded_events);
	add_capped(&losses->discarded_packets, feed->losses.discarded_packets);
	losses->uncounted_gaps += feed->losses.uncounted_gaps;
	feed->losses = (struct losses){ 0 };
}

bool feed_check(struct feed *feed, GError **error)
{
	if (!relay_drain(feed->relay, error))
		return false;
	hand_over_losses(feed);
	if (ordering_catalog(feed->ordering)->events > 0 || feed->may_be_empty)
		return true;
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_EMPTY,
		    "nothing was recorded: the trace has no cutide events and %s. Run the program "
		    "with `cutide record`, or enable the events `cutide*` and load the bridge. "
		    "`lttng clear` also leaves a trace empty",
		    feed->foreign_events ? counted_text(feed->foreign_events, "of another provider",
							"of other providers")
						   .text
					 : "no others");
	return false;
}

bool feed_finish(struct feed *feed, GError **error)
{
	return feed_check(feed, error) && ordering_finish(feed->ordering, error);
}
