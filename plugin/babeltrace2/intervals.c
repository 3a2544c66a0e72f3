#include "plugin/babeltrace2/intervals.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/capped.h"
#include "analysis/base/error.h"
#include "analysis/base/output.h"
#include "analysis/live/exposition.h"
#include "analysis/live/live.h"
#include "analysis/live/stored.h"

struct intervals {
	const struct report_settings *settings; /* weak */
	struct view view;
	struct event_reader *reader;
	struct live *live; /* NULL for a stored trace */
	bool has_time, said_waiting;
	int64_t opened_us;
	struct discards discards;
};

/* A graph has no cycle. NOLINTNEXTLINE(misc-no-recursion) */
bool port_is_live(const bt_port_input *port)
{
	const bt_connection *connection =
		bt_port_borrow_connection_const(bt_port_input_as_port_const(port));
	if (!connection)
		return false;
	const bt_component *component = bt_port_borrow_component_const(
		bt_port_output_as_port_const(bt_connection_borrow_upstream_port_const(connection)));
	if (!bt_component_is_filter(component))
		return g_str_equal(
			bt_component_class_get_name(bt_component_borrow_class_const(component)),
			"lttng-live");
	const bt_component_filter *filter = (const bt_component_filter *)component;
	for (uint64_t i = 0; i < bt_component_filter_get_input_port_count(filter); i++)
		if (port_is_live(bt_component_filter_borrow_input_port_by_index_const(filter, i)))
			return true;
	return false;
}

struct intervals *intervals_new(const struct report_settings *settings, GError **error)
{
	if (settings->prometheus && !output_check(settings->prometheus, error))
		return NULL;
	FILE *file = settings->output ? fopen(settings->output, "we") : settings->stream;
	if (!file) {
		FAIL(error, "cannot write to %s: %s", settings->output, g_strerror(errno));
		return NULL;
	}
	struct intervals *intervals = g_new(struct intervals, 1);
	*intervals = (struct intervals){
		settings,
		{ file, settings->format->write == write_json, isatty(fileno(file)),
		  settings->render, settings->interval_ns,
		  settings->prometheus ? exposition_new() : NULL },
		event_reader_new(),
		.opened_us = g_get_monotonic_time(),
	};
	if (settings->live || settings->replay)
		intervals->live = live_new(&intervals->view, settings->memory_bytes,
					   &settings->options.communication);
	return intervals;
}

void intervals_free(struct intervals *intervals)
{
	g_clear_pointer(&intervals->live, live_free);
	g_clear_pointer(&intervals->view.exposition, exposition_free);
	event_reader_free(intervals->reader);
	discards_clear(&intervals->discards);
	if (intervals->settings->output)
		fclose(intervals->view.file);
	g_free(intervals);
}

bool intervals_follow(const struct intervals *intervals)
{
	return intervals->live != NULL;
}

static void write_nothing(void *data, FILE *file)
{
	(void)data, (void)file;
}

/* What a symbolic link leads to is replaced in one step too, unless it stands for a descriptor. */
static bool write_metrics(const char *path, struct view *view, GError **error)
{
	bool descriptor = g_str_has_prefix(path, "/dev/std") ||
			  g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/");
	g_autofree char *target = descriptor ? NULL : realpath(path, NULL);
	return output_write(target ?: path, exposition_write, view, error);
}

static bool flush(struct intervals *intervals, GError **error)
{
	const char *metrics = intervals->settings->prometheus;
	if (metrics && !write_metrics(metrics, &intervals->view, error))
		return false;
	const char *name = intervals->view.file == stdout ? "standard output" : "standard error";
	return output_write_stream(intervals->view.file,
				   intervals->settings->output ? intervals->settings->output : name,
				   write_nothing, NULL, error);
}

/* 0 if it does not fit. */
static int64_t epoch_ns(const bt_clock_snapshot *snapshot)
{
	int64_t time_ns;
	if (bt_clock_snapshot_get_ns_from_origin(snapshot, &time_ns) == 0)
		return time_ns;
	bt_current_thread_clear_error();
	return 0;
}

static void advance(struct intervals *intervals, const bt_clock_snapshot *snapshot)
{
	intervals->has_time = true;
	live_advance(intervals->live, epoch_ns(snapshot));
}

static bool take_event(struct intervals *intervals, const bt_message *message, GError **error)
{
	if (!bt_message_event_borrow_stream_class_default_clock_class_const(message))
		return FAIL(error, "the trace does not say when its events were delivered");
	advance(intervals, bt_message_event_borrow_default_clock_snapshot_const(message));
	struct event event;
	enum read_result result = event_reader_read(intervals->reader, message, &event, error);
	return result == READ_OURS ? live_add(intervals->live, &event, error)
				   : result == READ_FOREIGN;
}

static void take_discarded_events(struct intervals *intervals, const bt_message *message,
				  uint64_t count)
{
	int64_t until_ns = 0;
	if (bt_stream_class_discarded_events_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(
			    bt_message_discarded_events_borrow_stream_const(message))))
		until_ns = epoch_ns(
			bt_message_discarded_events_borrow_end_default_clock_snapshot_const(
				message));
	live_lose(intervals->live, capped(count), until_ns);
}

static void take_discarded_packets(struct intervals *intervals, const bt_message *message)
{
	int64_t until_ns = 0;
	if (bt_stream_class_discarded_packets_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(
			    bt_message_discarded_packets_borrow_stream_const(message))))
		until_ns = epoch_ns(
			bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(
				message));
	live_lose(intervals->live, 0, until_ns);
}

bool intervals_take(struct intervals *intervals, const bt_message *message, GError **error)
{
	bt_message_type type = bt_message_get_type(message);
	if (type == BT_MESSAGE_TYPE_EVENT && !take_event(intervals, message, error))
		return false;
	uint64_t count;
	bool lost = discards_take(&intervals->discards, message, &count);
	if (type == BT_MESSAGE_TYPE_MESSAGE_ITERATOR_INACTIVITY)
		advance(intervals,
			bt_message_message_iterator_inactivity_borrow_clock_snapshot_const(
				message));
	else if (lost && type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
		take_discarded_events(intervals, message, count);
	else if (lost)
		take_discarded_packets(intervals, message);
	if (!intervals->view.unflushed)
		return true;
	intervals->view.unflushed = false;
	return flush(intervals, error);
}

bool intervals_pause(struct intervals *intervals, GError **error)
{
	if (intervals->has_time || intervals->said_waiting ||
	    g_get_monotonic_time() - intervals->opened_us < 3 * G_USEC_PER_SEC)
		return true;
	intervals->said_waiting = true;
	view_note(&intervals->view, g_get_real_time() * 1000,
		  "nothing has arrived yet. The session has not started, or has met no traceable "
		  "process");
	return flush(intervals, error);
}

bool intervals_finish(struct intervals *intervals, struct feed *feed, GError **error)
{
	if (intervals->live) {
		live_finish(intervals->live);
		return flush(intervals, error);
	}
	if (!feed_finish(feed, error))
		return false;
	progress_hide(ordering_progress(feed->ordering));
	return stored_write(&intervals->view, feed->ordering, error) && flush(intervals, error);
}
