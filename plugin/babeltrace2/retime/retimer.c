#include "plugin/babeltrace2/retime/retimer.h"

#include <unistd.h>

#include "analysis/base/error.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/feed.h"
#include "plugin/babeltrace2/retime/backlog.h"
#include "plugin/babeltrace2/retime/mirror.h"
#include "plugin/babeltrace2/retime/outlet.h"
#include "plugin/babeltrace2/retime/timeline_schema.h"

/* The trace and clock that events of ours came from. Their raw times hold only there. */
struct origin {
	bt_trace *trace;       /* the twin; weak */
	bt_clock_class *clock; /* the twin; weak */
	int64_t offset_ns;
	struct outlet *outlet; /* owned */
};

struct input_stream {
	const bt_stream *stream; /* owned, so that its address is not used again */
	uint32_t origin;
	bool has_origin;
	bool kept; /* it has losses, or events that are not ours */
};

struct retimer {
	bt_self_message_iterator *self; /* weak */
	GQueue *queue;			/* weak */
	struct feed feed;
	struct backlog *backlog;
	struct mirror *mirror;
	GHashTable *inputs; /* stream -> struct input_stream *, owned */
	GArray *origins;    /* struct origin */
	bool keeps_any;

	struct tracks *tracks;
	struct outlet *timeline;
	GHashTable *escaped; /* for timeline_escape() */
	/* The next of each kind; NULL when there are no more. */
	const struct held_event *held;
	const struct track_event *drawn;
	int64_t now_ns;
};

static void input_free(void *input)
{
	bt_stream_put_ref(((struct input_stream *)input)->stream);
	g_free(input);
}

static struct origin *origin_at(const struct retimer *retimer, guint index)
{
	return &g_array_index(retimer->origins, struct origin, index);
}

struct retimer *retimer_new(bt_self_message_iterator *self, GQueue *queue, size_t memory_bytes)
{
	struct retimer *retimer = g_new(struct retimer, 1);
	*retimer = (struct retimer){
		.self = self,
		.queue = queue,
		.backlog = backlog_new(memory_bytes / 2),
		.mirror = mirror_new(self),
		.inputs = g_hash_table_new_full(NULL, NULL, NULL, input_free),
		.origins = g_array_new(false, false, sizeof(struct origin)),
		.escaped = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.now_ns = INT64_MIN,
	};
	feed_open(&retimer->feed, memory_bytes / 2);
	feed_watch(&retimer->feed, iterator_interrupted, self);
	names_set_limit(ordering_catalog(retimer->feed.ordering)->names, NAMES_IN_TIMELINE);
	return retimer;
}

void retimer_free(struct retimer *retimer)
{
	g_clear_pointer(&retimer->timeline, outlet_free);
	g_clear_pointer(&retimer->tracks, tracks_free);
	for (guint i = 0; i < retimer->origins->len; i++)
		outlet_free(origin_at(retimer, i)->outlet);
	g_array_unref(retimer->origins);
	g_hash_table_unref(retimer->escaped);
	g_hash_table_unref(retimer->inputs);
	mirror_free(retimer->mirror);
	backlog_free(retimer->backlog);
	feed_close(&retimer->feed);
	g_free(retimer);
}

static struct outlet *open_outlet(struct retimer *retimer, const struct origin *origin,
				  const char *name)
{
	return outlet_new(retimer->self, retimer->queue, origin->trace, origin->clock,
			  origin->offset_ns, name);
}

static uint32_t find_origin(struct retimer *retimer, const bt_stream *stream,
			    const bt_clock_class *clock, int64_t offset_ns)
{
	struct origin origin = { mirror_trace(retimer->mirror,
					      bt_stream_borrow_trace_const(stream)),
				 mirror_clock(retimer->mirror, clock), offset_ns };
	for (guint i = 0; i < retimer->origins->len; i++)
		if (origin_at(retimer, i)->trace == origin.trace &&
		    origin_at(retimer, i)->clock == origin.clock)
			return i;
	origin.outlet = open_outlet(retimer, &origin, "cutide_events");
	g_array_append_val(retimer->origins, origin);
	return retimer->origins->len - 1;
}

static struct input_stream *meet_stream(struct retimer *retimer, const bt_stream *stream)
{
	struct input_stream *input = g_hash_table_lookup(retimer->inputs, stream);
	if (!input) {
		input = g_new0(struct input_stream, 1);
		input->stream = stream;
		bt_stream_get_ref(stream);
		g_hash_table_insert(retimer->inputs, (void *)stream, input);
	}
	return input;
}

/* Since the epoch. A message with no time comes first. */
static int64_t time_of(const bt_message *message)
{
	const bt_clock_snapshot *snapshot = message_time(message);
	int64_t time_ns = INT64_MIN;
	if (snapshot && bt_clock_snapshot_get_ns_from_origin(snapshot, &time_ns)) {
		bt_current_thread_clear_error();
		return INT64_MAX;
	}
	return time_ns;
}

/* An earlier re-timing made it, and this one makes it anew. */
static bool is_drawing(const bt_message *message)
{
	const char *name = bt_event_class_get_name(
		bt_event_borrow_class_const(bt_message_event_borrow_event_const(message)));
	return name && g_str_has_prefix(name, TIMELINE_PROVIDER);
}

static bool hold(struct retimer *retimer, struct input_stream *input, const bt_message *message,
		 const struct event *event, GError **error)
{
	if (!input->has_origin) {
		const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
			bt_stream_borrow_class_const(input->stream));
		if (!clock) {
			g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
				    "the trace has no clock, so its events cannot be given times; "
				    "its metadata is damaged");
			return false;
		}
		input->origin = find_origin(retimer, input->stream, clock, event->clock_offset_ns);
		input->has_origin = true;
	}
	return backlog_add(retimer->backlog, event, time_of(message), input->origin, error);
}

bool retimer_read(struct retimer *retimer, const bt_message *message, GError **error)
{
	const bt_stream *stream = message_stream(message);
	if (!stream)
		return true;
	struct input_stream *input = meet_stream(retimer, stream);
	if (!feed_message(&retimer->feed, message, error))
		return false;
	bt_message_type type = bt_message_get_type(message);
	struct event event;
	if (type == BT_MESSAGE_TYPE_EVENT &&
	    event_reader_read(retimer->feed.reader, message, &event, NULL) == READ_OURS)
		return hold(retimer, input, message, &event, error);

	input->kept |= type == BT_MESSAGE_TYPE_DISCARDED_EVENTS ||
		       type == BT_MESSAGE_TYPE_DISCARDED_PACKETS ||
		       (type == BT_MESSAGE_TYPE_EVENT && !is_drawing(message));
	retimer->keeps_any |= input->kept;
	return true;
}

bool retimer_sort(struct retimer *retimer, GError **error)
{
	if (!feed_finish(&retimer->feed, error))
		return false;
	/* The sink may be about to print there. */
	if (isatty(STDOUT_FILENO))
		progress_hide(ordering_progress(retimer->feed.ordering));
	retimer->tracks = tracks_new(retimer->feed.ordering);
	/* Processes of several traces may share a device, so one trace gets all the drawing. */
	const struct origin *earliest = origin_at(retimer, 0);
	for (guint i = 1; i < retimer->origins->len; i++)
		if (origin_at(retimer, i)->offset_ns < earliest->offset_ns)
			earliest = origin_at(retimer, i);
	retimer->timeline = open_outlet(retimer, earliest, TIMELINE_STREAM);
	GError *failure = NULL;
	if (backlog_finish(retimer->backlog, ordering_catalog(retimer->feed.ordering),
			   tracks_span(retimer->tracks), &failure))
		retimer->held = backlog_next(retimer->backlog, &failure);
	if (!failure)
		retimer->drawn = tracks_next(retimer->tracks, &failure);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

bool retimer_needs_second_pass(const struct retimer *retimer)
{
	return retimer->keeps_any;
}

static bool passes_through(struct retimer *retimer, const bt_message *message)
{
	const bt_stream *stream = message_stream(message);
	const struct input_stream *input = g_hash_table_lookup(retimer->inputs, stream);
	if (!stream || (input && !input->kept))
		return false;
	struct event event;
	return bt_message_get_type(message) != BT_MESSAGE_TYPE_EVENT ||
	       (event_reader_read(retimer->feed.reader, message, &event, NULL) == READ_FOREIGN &&
		!is_drawing(message));
}

static void write_held(struct retimer *retimer, GError **error)
{
	const struct held_event *held = retimer->held;
	retimer->now_ns = held->time_ns;
	outlet_write(origin_at(retimer, held->origin)->outlet, held->time_ns,
		     backlog_schema(retimer->backlog, held->event.type), &held->event);
	retimer->held = backlog_next(retimer->backlog, error);
}

static void write_drawn(struct retimer *retimer, GError **error)
{
	struct track_event drawn = *retimer->drawn;
	timeline_escape(&drawn, retimer->escaped);
	retimer->now_ns = drawn.time_ns;
	outlet_write(retimer->timeline, drawn.time_ns, &timeline_schemas[drawn.type], &drawn);
	retimer->drawn = tracks_next(retimer->tracks, error);
}

bool retimer_offer(struct retimer *retimer, const bt_message *message, GError **error)
{
	if (message && !passes_through(retimer, message))
		return true;

	int64_t until_ns = message ? time_of(message) : INT64_MAX;
	bool held = retimer->held && retimer->held->time_ns <= until_ns;
	bool drawn = retimer->drawn && retimer->drawn->time_ns <= until_ns;
	if (drawn && (!held || retimer->drawn->time_ns < retimer->held->time_ns)) {
		write_drawn(retimer, error);
	} else if (held) {
		write_held(retimer, error);
	} else if (message) {
		retimer->now_ns = MAX(retimer->now_ns, until_ns);
		g_queue_push_tail(retimer->queue, mirror_message(retimer->mirror, message));
	} else {
		for (guint i = 0; i < retimer->origins->len; i++)
			outlet_end(origin_at(retimer, i)->outlet, retimer->now_ns);
		outlet_end(retimer->timeline, retimer->now_ns);
	}
	return !drawn && !held;
}
