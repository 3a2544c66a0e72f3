#include "plugin/cli/read/trim.h"

#include "plugin/babeltrace2/component.h"

/* Babeltrace2 gives all status enumerations the same values, hence the casts. */

struct cursor {
	bt_message_iterator *upstream;
	int64_t begin_ns;
	bt_message_array_const pending; /* owned references */
	uint64_t pending_count;
};

static bt_component_class_initialize_method_status
initialize(bt_self_component_filter *self,
	   G_GNUC_UNUSED bt_self_component_filter_configuration *configuration,
	   G_GNUC_UNUSED const bt_value *params, void *begin_ns)
{
	bt_self_component_set_data(bt_self_component_filter_as_self_component(self),
				   g_memdup2(begin_ns, sizeof(int64_t)));
	return (int)(bt_self_component_filter_add_input_port(self, "in", NULL, NULL)
			     ?: bt_self_component_filter_add_output_port(self, "out", NULL, NULL));
}

static void finalize(bt_self_component_filter *self)
{
	g_free(bt_self_component_get_data(bt_self_component_filter_as_self_component(self)));
}

static bt_message_iterator_class_initialize_method_status
open_cursor(bt_self_message_iterator *self,
	    G_GNUC_UNUSED bt_self_message_iterator_configuration *configuration,
	    G_GNUC_UNUSED bt_self_component_port_output *port)
{
	bt_self_component *component = bt_self_message_iterator_borrow_component(self);
	struct cursor cursor = { .begin_ns = *(int64_t *)bt_self_component_get_data(component) };
	int status = bt_message_iterator_create_from_message_iterator(
		self, bt_self_component_filter_borrow_input_port_by_index((void *)component, 0),
		&cursor.upstream);
	if (status == 0)
		bt_self_message_iterator_set_data(self, g_memdup2(&cursor, sizeof(cursor)));
	return status;
}

static void drop_pending(struct cursor *cursor)
{
	for (; cursor->pending_count > 0; cursor->pending_count--)
		bt_message_put_ref(*cursor->pending++);
}

static void close_cursor(bt_self_message_iterator *self)
{
	struct cursor *cursor = bt_self_message_iterator_get_data(self);
	drop_pending(cursor);
	bt_message_iterator_put_ref(cursor->upstream);
	g_free(cursor);
}

static bool is_early(const bt_message *message, int64_t begin_ns)
{
	if (bt_message_get_type(message) != BT_MESSAGE_TYPE_EVENT ||
	    !bt_message_event_borrow_stream_class_default_clock_class_const(message))
		return false;
	int64_t time_ns = 0;
	if (bt_clock_snapshot_get_ns_from_origin(
		    bt_message_event_borrow_default_clock_snapshot_const(message), &time_ns) ==
	    BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK)
		return time_ns < begin_ns;
	bt_current_thread_clear_error();
	return false;
}

static bt_message_iterator_class_next_method_status next(bt_self_message_iterator *self,
							 bt_message_array_const messages,
							 uint64_t capacity, uint64_t *count)
{
	struct cursor *cursor = bt_self_message_iterator_get_data(self);
	for (*count = 0; *count == 0;) {
		int status = cursor->pending_count > 0
				     ? 0
				     : bt_message_iterator_next(cursor->upstream, &cursor->pending,
								&cursor->pending_count);
		if (status != 0) {
			cursor->pending_count = 0;
			return status;
		}
		for (; cursor->pending_count > 0 && *count < capacity; cursor->pending_count--) {
			const bt_message *message = *cursor->pending++;
			if (is_early(message, cursor->begin_ns))
				bt_message_put_ref(message);
			else
				messages[(*count)++] = message;
		}
	}
	return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
}

static bt_message_iterator_class_can_seek_beginning_method_status
can_rewind(bt_self_message_iterator *self, bt_bool *can)
{
	const struct cursor *cursor = bt_self_message_iterator_get_data(self);
	return (int)bt_message_iterator_can_seek_beginning(cursor->upstream, can);
}

static bt_message_iterator_class_seek_beginning_method_status
rewind_cursor(bt_self_message_iterator *self)
{
	struct cursor *cursor = bt_self_message_iterator_get_data(self);
	drop_pending(cursor);
	return (int)bt_message_iterator_seek_beginning(cursor->upstream);
}

const bt_component_filter *trim_add(bt_graph *graph, const char *name, int64_t begin_ns)
{
	bt_message_iterator_class *cursors = bt_message_iterator_class_create(next);
	bt_message_iterator_class_set_initialize_method(cursors, open_cursor);
	bt_message_iterator_class_set_finalize_method(cursors, close_cursor);
	bt_message_iterator_class_set_seek_beginning_methods(cursors, rewind_cursor, can_rewind);
	bt_component_class_filter *class = bt_component_class_filter_create("trim", cursors);
	bt_component_class_filter_set_get_supported_mip_versions_method(class, filter_mip_versions);
	bt_component_class_filter_set_initialize_method(class, initialize);
	bt_component_class_filter_set_finalize_method(class, finalize);

	const bt_component_filter *filter = NULL;
	bt_graph_add_filter_component_with_initialize_method_data(
		graph, class, name, NULL, &begin_ns, BT_LOGGING_LEVEL_NONE, &filter);
	bt_component_class_filter_put_ref(class);
	bt_message_iterator_class_put_ref(cursors);
	return filter;
}
