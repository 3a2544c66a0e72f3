/* The component sink.cutide.perfetto, which writes a trace's timeline into a new Perfetto file. */
#include <errno.h>
#include <unistd.h>

#include "analysis/base/error.h"
#include "analysis/viewer/perfetto.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/feed.h"
#include "plugin/babeltrace2/report_settings.h"
#include "plugin/babeltrace2/retime/components.h"

struct sink {
	const bt_value *parameters; /* owned; the feed borrows from it */
	char *path;
	FILE *file; /* open while incomplete; if so at the end, it is removed */
	size_t memory_bytes;
	struct selection selection;
	struct feed feed;
	bt_message_iterator *upstream;
};

static struct sink *sink_of(bt_self_component_sink *self)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

bt_component_class_initialize_method_status
perfetto_initialize(bt_self_component_sink *self,
		    G_GNUC_UNUSED bt_self_component_sink_configuration *configuration,
		    const bt_value *parameters, G_GNUC_UNUSED void *data)
{
	bt_self_component *component = bt_self_component_sink_as_self_component(self);
	const char *path = NULL;
	int64_t memory_bytes = ORDERING_DEFAULT_MEMORY_BYTES;
	struct communication_globs communication = { 0 };
	struct selection selection = { NULL, NO_VALUE, NO_VALUE };
	const struct parameter table[] = {
		{ "output", PARAMETER_TEXT, &path },
		{ "memory", PARAMETER_COUNT, &memory_bytes },
		{ "communication", PARAMETER_GLOBS, &communication },
		SELECTION_PARAMETERS(selection),
		{ NULL },
	};
	g_autoptr(GError) error = NULL;
	if (parameters_read(parameters, table, &error) && selection_check(selection, &error) &&
	    !path)
		FAIL_USAGE(&error, "`output` must name the file to write");
	if (error) {
		component_fail(component, error);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	if (bt_self_component_sink_add_input_port(self, "in", NULL, NULL))
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;

	struct sink *sink = g_new(struct sink, 1);
	*sink = (struct sink){ parameters, g_strdup(path), NULL, memory_bytes / 2, selection };
	bt_value_get_ref(parameters);
	feed_open(&sink->feed, memory_bytes / 2);
	feed_keep_range(&sink->feed, selection.range);
	ordering_set_communication(sink->feed.ordering, &communication);
	names_set_limit(ordering_catalog(sink->feed.ordering)->names, NAMES_IN_TIMELINE);
	bt_self_component_set_data(component, sink);
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void perfetto_finalize(bt_self_component_sink *self)
{
	struct sink *sink = sink_of(self);
	if (sink->file) {
		fclose(sink->file);
		unlink(sink->path);
	}
	bt_message_iterator_put_ref(sink->upstream);
	feed_close(&sink->feed);
	bt_value_put_ref(sink->parameters);
	g_free(sink->path);
	g_free(sink);
}

static bool cannot_write(const struct sink *sink, GError **error)
{
	return FAIL(error, "cannot write %s: %s", sink->path, g_strerror(errno));
}

bt_component_class_sink_graph_is_configured_method_status
perfetto_configured(bt_self_component_sink *self)
{
	struct sink *sink = sink_of(self);
	feed_watch(&sink->feed, sink_interrupted, self);
	sink->file = fopen(sink->path, "wxe");
	if (!sink->file) {
		g_autoptr(GError) error = NULL;
		cannot_write(sink, &error);
		component_fail(bt_self_component_sink_as_self_component(self), error);
		return BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR;
	}
	return bt_message_iterator_create_from_sink_component(
		       self, bt_self_component_sink_borrow_input_port_by_index(self, 0),
		       &sink->upstream)
		       ? BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_ERROR
		       : BT_COMPONENT_CLASS_SINK_GRAPH_IS_CONFIGURED_METHOD_STATUS_OK;
}

static bool finish(struct sink *sink, GError **error)
{
	if (!feed_finish(&sink->feed, error))
		return false;
	g_autoptr(Survey) survey = survey_new(sink->feed.ordering, sink->selection, false, error);
	if (!survey)
		return false;
	g_autoptr(Tracks) tracks = tracks_new(sink->feed.ordering, survey);
	if (!perfetto_write(tracks, ordering_progress(sink->feed.ordering), sink->memory_bytes,
			    sink->file, error))
		return false;
	if (ferror(sink->file) || fflush(sink->file) != 0)
		return cannot_write(sink, error);
	return fclose(g_steal_pointer(&sink->file)) == 0 || cannot_write(sink, error);
}

bt_component_class_sink_consume_method_status perfetto_consume(bt_self_component_sink *self)
{
	struct sink *sink = sink_of(self);
	bt_message_array_const messages;
	uint64_t count;
	g_autoptr(GError) error = NULL;
	switch (bt_message_iterator_next(sink->upstream, &messages, &count)) {
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
		for (uint64_t i = 0; i < count; i++) {
			if (!error)
				feed_message(&sink->feed, messages[i], &error);
			bt_message_put_ref(messages[i]);
		}
		if (!error)
			return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
		break;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
		if (finish(sink, &error))
			return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
		break;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN:
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_AGAIN;
	default:
		return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
	}
	component_fail(bt_self_component_sink_as_self_component(self), error);
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
}
