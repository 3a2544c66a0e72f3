#include "plugin/babeltrace2/import/source.h"

#include "analysis/base/error.h"
#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/event_writer.h"
#include "plugin/babeltrace2/import/files.h"

/* The support-info weight of a recognised file: high, but a better source can still win. */
#define WEIGHT 0.75

/* Babeltrace2 reserves INT64_MAX as a time. */
#define LAST_MESSAGE_NS (INT64_MAX - 1)

struct source {
	const struct reader_class *reader;
	GStrv paths;
	bt_stream_class *stream_class;			 /* owned */
	bt_event_class *event_classes[EVENT_TYPE_COUNT]; /* weak */
};

struct iterator {
	const struct source *source; /* weak */
	bt_stream *stream;	     /* owned */
	struct files *files;
	enum {
		STREAM_TO_BEGIN,
		STREAM_OPEN,
		STREAM_ENDED
	} state;
	uint64_t time_ns;
};

static GStrv read_paths(const bt_value *parameters, GError **error)
{
	const bt_value *inputs = NULL;
	const struct parameter table[] = { { "inputs", PARAMETER_VALUE, &inputs }, { NULL } };
	if (!parameters_read(parameters, table, error))
		return NULL;

	uint64_t count =
		inputs && bt_value_is_array(inputs) ? bt_value_array_get_length(inputs) : 0;
	g_auto(GStrv) paths = g_new0(char *, count + 1);
	for (uint64_t i = 0; i < count; i++) {
		const bt_value *input = bt_value_array_borrow_element_by_index_const(inputs, i);
		if (!bt_value_is_string(input))
			break;
		paths[i] = g_strdup(bt_value_string_get(input));
	}
	if (count && paths[count - 1])
		return g_steal_pointer(&paths);
	FAIL_USAGE(error, "`inputs` must be an array of paths, such as [\"rank0.json\"]");
	return NULL;
}

static void create_classes(struct source *source, bt_self_component *self)
{
	bt_trace_class *trace_class = allocated(bt_trace_class_create(self));
	bt_clock_class *clock_class = allocated(bt_clock_class_create(self));
	source->stream_class = allocated(bt_stream_class_create(trace_class));
	/* By default a clock counts nanoseconds from the epoch. */
	bt_stream_class_set_default_clock_class(source->stream_class, clock_class);
	for (int type = 0; type < EVENT_TYPE_COUNT; type++)
		source->event_classes[type] =
			event_class_add(source->stream_class, &event_schemas[type]);
	bt_clock_class_put_ref(clock_class);
	bt_trace_class_put_ref(trace_class);
}

static bt_component_class_initialize_method_status initialize(const struct reader_class *reader,
							      bt_self_component_source *self_source,
							      const bt_value *parameters)
{
	bt_self_component *self = bt_self_component_source_as_self_component(self_source);
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) paths = read_paths(parameters, &error);
	if (!paths) {
		component_fail(self, error);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	if (bt_self_component_source_add_output_port(self_source, "out", NULL, NULL))
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;

	struct source *source = g_new(struct source, 1);
	*source = (struct source){ reader, g_steal_pointer(&paths) };
	create_classes(source, self);
	bt_self_component_set_data(self, source);
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void import_finalize(bt_self_component_source *self)
{
	struct source *source =
		bt_self_component_get_data(bt_self_component_source_as_self_component(self));
	bt_stream_class_put_ref(source->stream_class);
	g_strfreev(source->paths);
	g_free(source);
}

static const char *text_parameter(const bt_value *parameters, const char *name)
{
	const bt_value *value = bt_value_is_map(parameters)
					? bt_value_map_borrow_entry_value_const(parameters, name)
					: NULL;
	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

/*
 * All files of a format are one group, and so go to one component. A folder may hold any other
 * files, so an unrecognised file is no error. The answer's "reason" is for a caller that knows that
 * the user named this very file.
 */
static bt_component_class_query_method_status query(const struct reader_class *reader,
						    const char *object, const bt_value *parameters,
						    const bt_value **result)
{
	if (!g_str_equal(object, "babeltrace.support-info"))
		return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_UNKNOWN_OBJECT;

	const char *path = text_parameter(parameters, "input");
	g_autoptr(GError) why = NULL;
	bool recognised = g_str_equal(text_parameter(parameters, "type"), "file") &&
			  g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
			  reader->recognise(path, &why);

	bt_value *answer = allocated(bt_value_map_create());
	if (bt_value_map_insert_real_entry(answer, "weight", recognised ? WEIGHT : 0) ||
	    (recognised && bt_value_map_insert_string_entry(answer, "group", reader->name)) ||
	    (why && bt_value_map_insert_string_entry(answer, "reason", why->message))) {
		bt_value_put_ref(answer);
		return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_MEMORY_ERROR;
	}
	*result = answer;
	return BT_COMPONENT_CLASS_QUERY_METHOD_STATUS_OK;
}

/* Babeltrace2 does not tell a plugin's method which class it serves, so each needs its own. */
#define DEFINE_METHODS(format)                                                                 \
	bt_component_class_initialize_method_status format##_initialize(                       \
		bt_self_component_source *self,                                                \
		G_GNUC_UNUSED bt_self_component_source_configuration *configuration,           \
		const bt_value *parameters, G_GNUC_UNUSED void *data)                          \
	{                                                                                      \
		return initialize(&format##_reader, self, parameters);                         \
	}                                                                                      \
	bt_component_class_query_method_status format##_query(                                 \
		G_GNUC_UNUSED bt_self_component_class_source *class,                           \
		G_GNUC_UNUSED bt_private_query_executor *executor, const char *object,         \
		const bt_value *parameters, G_GNUC_UNUSED void *data, const bt_value **result) \
	{                                                                                      \
		return query(&format##_reader, object, parameters, result);                    \
	}

DEFINE_METHODS(kineto)
DEFINE_METHODS(nsys)

bt_message_iterator_class_seek_beginning_method_status
import_iterator_seek_beginning(bt_self_message_iterator *self)
{
	struct iterator *iterator = bt_self_message_iterator_get_data(self);
	const struct source *source = iterator->source;
	g_clear_pointer(&iterator->files, files_free);
	iterator->files = files_new(source->reader, (const char *const *)source->paths);
	iterator->state = STREAM_TO_BEGIN;
	iterator->time_ns = 0;
	return BT_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHOD_STATUS_OK;
}

bt_message_iterator_class_initialize_method_status
import_iterator_initialize(bt_self_message_iterator *self,
			   G_GNUC_UNUSED bt_self_message_iterator_configuration *configuration,
			   G_GNUC_UNUSED bt_self_component_port_output *port)
{
	struct iterator *iterator = g_new0(struct iterator, 1);
	iterator->source =
		bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
	bt_stream_class *stream_class = iterator->source->stream_class;
	bt_trace *trace =
		allocated(bt_trace_create(bt_stream_class_borrow_trace_class(stream_class)));
	iterator->stream = allocated(bt_stream_create(stream_class, trace));
	bt_trace_put_ref(trace);
	/* The muxer warns of streams that it cannot tell apart. */
	bt_stream_set_name(iterator->stream, iterator->source->reader->name);
	bt_self_message_iterator_set_data(self, iterator);
	import_iterator_seek_beginning(self);
	return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

void import_iterator_finalize(bt_self_message_iterator *self)
{
	struct iterator *iterator = bt_self_message_iterator_get_data(self);
	files_free(iterator->files);
	bt_stream_put_ref(iterator->stream);
	g_free(iterator);
}

/* Message times may not go back, so each is the latest end so far. True times are in fields. */
static bt_message *next_message(bt_self_message_iterator *self, struct iterator *iterator,
				GError **error)
{
	if (iterator->state == STREAM_TO_BEGIN) {
		iterator->state = STREAM_OPEN;
		return allocated(bt_message_stream_beginning_create(self, iterator->stream));
	}
	const struct event *event = files_next(iterator->files, error);
	if (*error)
		return NULL;
	if (!event) {
		iterator->state = STREAM_ENDED;
		return allocated(bt_message_stream_end_create(self, iterator->stream));
	}

	iterator->time_ns = MAX(iterator->time_ns, MIN(event->end_ns, LAST_MESSAGE_NS));
	bt_message *message = allocated(bt_message_event_create_with_default_clock_snapshot(
		self, iterator->source->event_classes[event->type], iterator->stream,
		iterator->time_ns));
	event_fill(bt_message_event_borrow_event(message), &event_schemas[event->type], event);
	return message;
}

bt_message_iterator_class_next_method_status import_iterator_next(bt_self_message_iterator *self,
								  bt_message_array_const messages,
								  uint64_t capacity,
								  uint64_t *count)
{
	struct iterator *iterator = bt_self_message_iterator_get_data(self);
	g_autoptr(GError) error = NULL;
	for (*count = 0; *count < capacity && iterator->state != STREAM_ENDED; ++*count) {
		messages[*count] = next_message(self, iterator, &error);
		if (!error)
			continue;
		while (*count)
			bt_message_put_ref(messages[--*count]);
		iterator_fail(self, error);
		return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
	}
	return *count ? BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK
		      : BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
}
