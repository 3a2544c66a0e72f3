#include "plugin/babeltrace2/report_sink.h"

#include "analysis/base/error.h"
#include "analysis/base/output.h"
#include "analysis/sweep/sweep.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/event_writer.h"
#include "plugin/babeltrace2/feed.h"
#include "plugin/babeltrace2/intervals.h"
#include "plugin/babeltrace2/report_settings.h"

struct report_sink {
	const bt_value *parameters; /* owned; the settings borrow from it */
	struct report_settings settings;
	struct feed own_feed;
	struct feed *feed; /* that one, or the caller's */
	struct report *report;
	struct intervals *intervals; /* NULL for the whole report */
	bool unreported;	     /* the input has answered, and has not ended */
	/* Order does not matter, so inputs need no muxer and are read one after another. */
	GQueue iterators; /* owned; those that have not ended */
};

static struct report_sink *sink_of(bt_self_component_sink *self)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

static void put_iterator(void *iterator)
{
	bt_message_iterator_put_ref(iterator);
}

static void sink_free(struct report_sink *sink)
{
	g_queue_clear_full(&sink->iterators, put_iterator);
	g_clear_pointer(&sink->report, report_free);
	g_clear_pointer(&sink->intervals, intervals_free);
	feed_close(&sink->own_feed);
	bt_value_put_ref(sink->parameters);
	g_free(sink);
}

bt_component_class_initialize_method_status report_sink_open(bt_self_component_sink *self,
							     const bt_value *parameters,
							     settings_reader *read_settings,
							     void *feed)
{
	bt_self_component *component = bt_self_component_sink_as_self_component(self);
	struct report_settings settings;
	g_autoptr(GError) error = NULL;
	if (!read_settings(&settings, parameters, &error)) {
		component_fail(component, error);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	if (bt_self_component_sink_add_input_port(self, "in", NULL, NULL) !=
	    BT_SELF_COMPONENT_ADD_PORT_STATUS_OK)
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	struct report_sink *sink = g_new(struct report_sink, 1);
	*sink = (struct report_sink){ parameters, settings };
	bt_value_get_ref(parameters);
	sink->feed = feed ?: &sink->own_feed;
	if (!feed)
		feed_open(sink->feed, settings.memory_bytes);
	feed_keep_range(sink->feed, settings.options.selection.range);
	ordering_set_communication(sink->feed->ordering, &settings.options.communication);
	bt_self_component_set_data(component, sink);
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

bt_component_class_initialize_method_status
report_initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
		  const bt_value *parameters, void *data)
{
	(void)configuration;
	return report_sink_open(self, parameters, report_settings_read, data);
}

static uint64_t port_count(bt_self_component_sink *self)
{
	return bt_component_sink_get_input_port_count(
		bt_self_component_sink_as_component_sink(self));
}

/* One port is always free. */
bt_component_class_port_connected_method_status
report_port_connected(bt_self_component_sink *self, bt_self_component_port_input *port,
		      const bt_port_output *other)
{
	(void)port, (void)other;
	g_autofree char *name = g_strdup_printf("in%" G_GUINT64_FORMAT, port_count(self) - 1);
	return (int)bt_self_component_sink_add_input_port(self, name, NULL, NULL);
}

static bool prepare_output(bt_self_component_sink *self, GError **error)
{
	struct report_sink *sink = sink_of(self);
	struct report_settings *settings = &sink->settings;
	const bt_component_sink *component = bt_self_component_sink_as_component_sink(self);
	bool live = false;
	for (uint64_t i = 0; i < port_count(self); i++)
		live |= port_is_live(
			bt_component_sink_borrow_input_port_by_index_const(component, i));
	if (!report_settings_complete(settings, live, error) ||
	    (settings->output && !output_check(settings->output, error)))
		return false;
	if (!live && !settings->replay)
		feed_watch(sink->feed, sink_interrupted, self);
	if (settings->interval_ns == 0)
		return true;
	if ((live || settings->replay) && port_count(self) > 2)
		return FAIL_USAGE(
			error,
			"live intervals need one input; put filter.utils.muxer before the sink");
	sink->intervals = intervals_new(settings, error);
	return sink->intervals != NULL;
}

bt_component_class_sink_graph_is_configured_method_status
report_graph_is_configured(bt_self_component_sink *self)
{
	struct report_sink *sink = sink_of(self);
	g_autoptr(GError) error = NULL;
	if (!prepare_output(self, &error)) {
		component_fail(bt_self_component_sink_as_self_component(self), error);
		return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
	}
	for (uint64_t i = 0; i + 1 < port_count(self); i++) {
		bt_message_iterator *iterator;
		if (bt_message_iterator_create_from_sink_component(
			    self, bt_self_component_sink_borrow_input_port_by_index(self, i),
			    &iterator) != BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK)
			return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
		g_queue_push_tail(&sink->iterators, iterator);
	}
	return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
}

static bool write_report(struct report_sink *sink, GError **error)
{
	const struct report_settings *settings = &sink->settings;
	sink->unreported = false;
	if (sink->feed != &sink->own_feed)
		return true;
	if (sink->intervals)
		return intervals_finish(sink->intervals, sink->feed, error);
	const struct format *format = settings->format;
	sink->feed->may_be_empty = format->partial;
	if (!feed_finish(sink->feed, error))
		return false;
	if (format->store)
		return format->store(sink->feed->ordering, settings->options, settings->output,
				     error);
	sink->report = sweep(sink->feed->ordering, settings->options, format->drawings, error);
	return sink->report && (format->partial || sweep_conclude(sink->report, error)) &&
	       report_settings_write(settings, sink->report, error);
}

/* A live session is usually left with Ctrl-C, of which a sink learns only this. */
void report_finalize(bt_self_component_sink *self)
{
	struct report_sink *sink = sink_of(self);
	g_autoptr(GError) error = NULL;
	if (sink->settings.live && sink->unreported && !write_report(sink, &error))
		fprintf(stderr, "cutide: %s\n", error->message);
	progress_clear(ordering_progress(sink->feed->ordering));
	sink_free(sink);
}

static bool take_message(struct report_sink *sink, const bt_message *message, GError **error)
{
	return sink->intervals && intervals_follow(sink->intervals)
		       ? intervals_take(sink->intervals, message, error)
		       : feed_message(sink->feed, message, error);
}

bt_component_class_sink_consume_method_status report_consume(bt_self_component_sink *self)
{
	struct report_sink *sink = sink_of(self);
	g_autoptr(GError) error = NULL;
	bt_message_array_const messages;
	uint64_t count;
	bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
	if (sink->iterators.length > 0)
		status = bt_message_iterator_next(g_queue_peek_head(&sink->iterators), &messages,
						  &count);
	sink->unreported |= status >= 0;

	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		for (uint64_t i = 0; i < count; i++) {
			if (!error)
				take_message(sink, messages[i], &error);
			bt_message_put_ref(messages[i]);
		}
	} else if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN) {
		g_queue_push_tail(&sink->iterators, g_queue_pop_head(&sink->iterators));
		if (sink->intervals)
			intervals_pause(sink->intervals, &error);
	} else if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
		put_iterator(g_queue_pop_head(&sink->iterators));
		if (sink->iterators.length > 0)
			return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
		write_report(sink, &error);
	}
	if (!error)
		return (int)status; /* Babeltrace2 gives all status enumerations the same values. */
	sink->unreported = false;
	component_fail(bt_self_component_sink_as_self_component(self), error);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
}

bt_component_class_sink *report_sink_class_new(void)
{
	bt_component_class_sink *class =
		allocated(bt_component_class_sink_create("report", report_consume));
	bt_component_class_sink_set_get_supported_mip_versions_method(class, sink_mip_versions);
	bt_component_class_sink_set_initialize_method(class, report_initialize);
	bt_component_class_sink_set_input_port_connected_method(class, report_port_connected);
	bt_component_class_sink_set_graph_is_configured_method(class, report_graph_is_configured);
	bt_component_class_sink_set_finalize_method(class, report_finalize);
	return class;
}
