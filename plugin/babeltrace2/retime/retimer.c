#include "plugin/babeltrace2/retime/retimer.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/base/error.h"
#include "analysis/base/units.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/feed.h"
#include "plugin/babeltrace2/retime/mirror.h"
#include "plugin/babeltrace2/retime/reorder_buffer.h"
#include "plugin/babeltrace2/retime/stream_writer.h"
#include "plugin/babeltrace2/retime/timeline_schema.h"

/* Trace Compass opens on so much of a trace. */
#define FIRST_VIEW_NS 100000000

/* A trace and clock that cutide's events came from. Their raw times are valid only on it. */
struct origin {
	bt_trace *trace;       /* the mirror's copy; weak */
	bt_clock_class *clock; /* the mirror's copy; weak */
	int64_t offset_ns;
	struct stream_writer *writer; /* owned */
};

struct input_stream {
	const bt_stream *stream; /* owned, so that its address is not used again */
	uint32_t origin;
	bool has_origin;
	bool is_copied; /* it has losses, or events that are not ours */
};

struct retimer {
	bt_self_message_iterator *self;		 /* weak */
	GQueue *queue;				 /* weak */
	const struct retimer_settings *settings; /* weak */
	struct feed feed;
	struct reorder_buffer *buffer;
	struct mirror *mirror;
	GHashTable *inputs; /* stream -> struct input_stream *, owned */
	GArray *origins;    /* struct origin */
	bool copies_any;

	struct survey *survey;
	struct tracks *tracks;
	struct stream_writer *timeline;
	GHashTable *escaped; /* for timeline_escape() */
	/* The next event from the reorder buffer and from the tracks; NULL at their end. */
	const struct buffered_event *buffered;
	const struct track_event *track_event;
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

struct retimer *retimer_new(bt_self_message_iterator *self, GQueue *queue,
			    const struct retimer_settings *settings)
{
	size_t memory_bytes = settings->memory_bytes;
	struct retimer *retimer = g_new(struct retimer, 1);
	*retimer = (struct retimer){
		.self = self,
		.queue = queue,
		.settings = settings,
		.buffer = reorder_buffer_new(memory_bytes / 2),
		.mirror = mirror_new(self),
		.inputs = g_hash_table_new_full(NULL, NULL, NULL, input_free),
		.origins = g_array_new(false, false, sizeof(struct origin)),
		.escaped = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.now_ns = INT64_MIN,
	};
	feed_open(&retimer->feed, memory_bytes / 2);
	ordering_set_communication(retimer->feed.ordering, &settings->options.communication);
	feed_keep_range(&retimer->feed, settings->options.selection.range);
	feed_watch(&retimer->feed, iterator_interrupted, self);
	names_set_limit(ordering_catalog(retimer->feed.ordering)->names, NAMES_IN_TIMELINE);
	return retimer;
}

void retimer_free(struct retimer *retimer)
{
	g_clear_pointer(&retimer->timeline, stream_writer_free);
	g_clear_pointer(&retimer->tracks, tracks_free);
	g_clear_pointer(&retimer->survey, survey_free);
	for (guint i = 0; i < retimer->origins->len; i++)
		stream_writer_free(origin_at(retimer, i)->writer);
	g_array_unref(retimer->origins);
	g_hash_table_unref(retimer->escaped);
	g_hash_table_unref(retimer->inputs);
	mirror_free(retimer->mirror);
	reorder_buffer_free(retimer->buffer);
	feed_close(&retimer->feed);
	g_free(retimer);
}

static struct stream_writer *open_writer(struct retimer *retimer, const struct origin *origin,
					 const char *name)
{
	return stream_writer_new(retimer->self, retimer->queue, origin->trace, origin->clock,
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
	origin.writer = open_writer(retimer, &origin, "cutide_events");
	g_array_append_val(retimer->origins, origin);
	return retimer->origins->len - 1;
}

static struct input_stream *get_or_add_input(struct retimer *retimer, const bt_stream *stream)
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

/* A message's time since the epoch. One with no time sorts first. */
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

/* Such an event is from an earlier re-timing. It is dropped, since it will be derived again. */
static bool is_timeline_event(const bt_message *message)
{
	const char *name = bt_event_class_get_name(
		bt_event_borrow_class_const(bt_message_event_borrow_event_const(message)));
	return name && g_str_has_prefix(name, TIMELINE_PROVIDER);
}

static bool buffer_event(struct retimer *retimer, struct input_stream *input,
			 const bt_message *message, const struct event *event, GError **error)
{
	if (!input->has_origin) {
		const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
			bt_stream_borrow_class_const(input->stream));
		if (!clock)
			return FAIL(error,
				    "the trace has no clock, so its events cannot be given times; "
				    "its metadata is damaged");
		input->origin = find_origin(retimer, input->stream, clock, event->clock_offset_ns);
		input->has_origin = true;
	}
	/* A report on some of the events would take the others for lost, so a part has none. */
	return selection_is_partial(retimer->settings->options.selection) ||
	       reorder_buffer_add(retimer->buffer, event, time_of(message), input->origin, error);
}

bool retimer_read(struct retimer *retimer, const bt_message *message, GError **error)
{
	const bt_stream *stream = message_stream(message);
	if (!stream)
		return true;
	struct input_stream *input = get_or_add_input(retimer, stream);
	if (!feed_message(&retimer->feed, message, error))
		return false;
	bt_message_type type = bt_message_get_type(message);
	struct event event;
	if (type == BT_MESSAGE_TYPE_EVENT &&
	    event_reader_read(retimer->feed.reader, message, &event, NULL) == READ_OURS)
		return buffer_event(retimer, input, message, &event, error);

	input->is_copied |= type == BT_MESSAGE_TYPE_DISCARDED_EVENTS ||
			    type == BT_MESSAGE_TYPE_DISCARDED_PACKETS ||
			    (type == BT_MESSAGE_TYPE_EVENT && !is_timeline_event(message));
	retimer->copies_any |= input->is_copied;
	return true;
}

static void say_where_work_begins(const struct retimer *retimer)
{
	const struct catalog *catalog = ordering_catalog(retimer->feed.ordering);
	int64_t lead_ns = catalog->first_activity_ns - tracks_span(retimer->tracks).start_ns;
	if (!catalog->has_timed_work)
		return;
	progress_clear(ordering_progress(retimer->feed.ordering));
	fprintf(stderr, "cutide: the GPU's work begins %s into the trace.\n",
		duration_text(lead_ns).text);
	if (lead_ns < FIRST_VIEW_NS / 2)
		return;
	fputs("  Trace Compass opens on the first 100 ms. To open on that work, add --from 0",
	      stderr);
	const struct survey *survey = retimer->survey;
	if (survey->example_number && survey->example.start_ns >= catalog->first_activity_ns)
		fprintf(stderr,
			";\n  for step %" G_GINT64_FORMAT " alone, --from %" G_GINT64_FORMAT
			"us --to %" G_GINT64_FORMAT "us",
			survey->example_number,
			(survey->example.start_ns - catalog->first_activity_ns) / 1000,
			(survey->example.end_ns - catalog->first_activity_ns) / 1000 + 1);
	fputc('\n', stderr);
}

bool retimer_sort(struct retimer *retimer, GError **error)
{
	if (!feed_finish(&retimer->feed, error))
		return false;
	/* The sink may be about to print to the same terminal. */
	if (isatty(STDOUT_FILENO))
		progress_hide(ordering_progress(retimer->feed.ordering));
	struct selection selection = retimer->settings->options.selection;
	retimer->survey = survey_new(retimer->feed.ordering, selection, true, error);
	if (!retimer->survey)
		return false;
	retimer->tracks = tracks_new(retimer->feed.ordering, retimer->survey);
	if (retimer->settings->verbose && !selection_is_partial(selection))
		say_where_work_begins(retimer);
	/* Processes of several traces may share a device, so one trace gets all timeline events. */
	const struct origin *earliest = origin_at(retimer, 0);
	for (guint i = 1; i < retimer->origins->len; i++)
		if (origin_at(retimer, i)->offset_ns < earliest->offset_ns)
			earliest = origin_at(retimer, i);
	retimer->timeline = open_writer(retimer, earliest, TIMELINE_STREAM);
	if (reorder_buffer_finish(retimer->buffer, ordering_catalog(retimer->feed.ordering),
				  tracks_span(retimer->tracks), error))
		retimer->buffered = reorder_buffer_next(retimer->buffer, error);
	if (!*error)
		retimer->track_event = tracks_next(retimer->tracks, error);
	return !*error;
}

bool retimer_needs_second_pass(const struct retimer *retimer)
{
	return retimer->copies_any;
}

/* Streams and packets have to begin and end, wherever the window is. */
static bool is_outside_window(const struct retimer *retimer, const bt_message *message)
{
	if (!selection_is_partial(retimer->settings->options.selection) ||
	    !(bt_message_get_type(message) &
	      (BT_MESSAGE_TYPE_EVENT | BT_MESSAGE_TYPE_DISCARDED_EVENTS |
	       BT_MESSAGE_TYPE_DISCARDED_PACKETS)))
		return false;
	int64_t time_ns = time_of(message);
	return time_ns < retimer->survey->window.start_ns ||
	       time_ns >= retimer->survey->window.end_ns;
}

static bool passes_through(struct retimer *retimer, const bt_message *message)
{
	const bt_stream *stream = message_stream(message);
	const struct input_stream *input = g_hash_table_lookup(retimer->inputs, stream);
	if (!stream || (input && !input->is_copied) || is_outside_window(retimer, message))
		return false;
	struct event event;
	return bt_message_get_type(message) != BT_MESSAGE_TYPE_EVENT ||
	       (event_reader_read(retimer->feed.reader, message, &event, NULL) == READ_FOREIGN &&
		!is_timeline_event(message));
}

static void write_buffered(struct retimer *retimer, GError **error)
{
	const struct buffered_event *buffered = retimer->buffered;
	retimer->now_ns = buffered->time_ns;
	stream_writer_write(origin_at(retimer, buffered->origin)->writer, buffered->time_ns,
			    reorder_buffer_schema(retimer->buffer, buffered->event.type),
			    &buffered->event);
	retimer->buffered = reorder_buffer_next(retimer->buffer, error);
}

static void write_track_event(struct retimer *retimer, GError **error)
{
	struct track_event event = *retimer->track_event;
	timeline_escape(&event, retimer->escaped);
	retimer->now_ns = event.time_ns;
	stream_writer_write(retimer->timeline, event.time_ns, &timeline_schemas[event.type],
			    &event);
	retimer->track_event = tracks_next(retimer->tracks, error);
}

bool retimer_merge(struct retimer *retimer, const bt_message *message, GError **error)
{
	if (message && !passes_through(retimer, message))
		return true;

	int64_t until_ns = message ? time_of(message) : INT64_MAX;
	const struct buffered_event *buffered = retimer->buffered;
	const struct track_event *derived = retimer->track_event;
	bool buffered_due = buffered && buffered->time_ns <= until_ns;
	bool derived_due = derived && derived->time_ns <= until_ns;
	if (derived_due && (!buffered_due || derived->time_ns < buffered->time_ns)) {
		write_track_event(retimer, error);
	} else if (buffered_due) {
		write_buffered(retimer, error);
	} else if (message) {
		retimer->now_ns = MAX(retimer->now_ns, until_ns);
		bt_message *copy = mirror_message(retimer->mirror, message);
		if (copy)
			g_queue_push_tail(retimer->queue, copy);
	} else {
		for (guint i = 0; i < retimer->origins->len; i++)
			stream_writer_end(origin_at(retimer, i)->writer, retimer->now_ns);
		stream_writer_end(retimer->timeline, retimer->now_ns);
	}
	return !derived_due && !buffered_due;
}
