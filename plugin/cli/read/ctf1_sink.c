#include "plugin/cli/read/ctf1_sink.h"

#include "plugin/babeltrace2/component.h"
#include "plugin/babeltrace2/retime/mirror.h"

/* Babeltrace2 gives all status enumerations the same values, hence the casts. */

struct sink {
	bt_graph *inner;
	bt_message_iterator *upstream;
	struct mirror *mirror; /* while the inner graph's iterator lives */
	GQueue ready;	       /* the copies, owned */
};

static struct sink *sink_of(bt_self_component_sink *self)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

static struct sink *sink_of_iterator(bt_self_message_iterator *self)
{
	return bt_self_component_get_data(bt_self_message_iterator_borrow_component(self));
}

static bt_component_class_initialize_method_status
initialize_source(bt_self_component_source *self,
		  G_GNUC_UNUSED bt_self_component_source_configuration *configuration,
		  G_GNUC_UNUSED const bt_value *params, void *sink)
{
	bt_self_component_set_data(bt_self_component_source_as_self_component(self), sink);
	return (int)bt_self_component_source_add_output_port(self, "out", NULL, NULL);
}

static bt_message_iterator_class_next_method_status next(bt_self_message_iterator *self,
							 bt_message_array_const messages,
							 uint64_t capacity, uint64_t *count)
{
	struct sink *sink = sink_of_iterator(self);
	sink->mirror = sink->mirror ?: mirror_new(self);
	while (sink->ready.length == 0) {
		bt_message_array_const originals = NULL;
		uint64_t length = 0;
		int status = bt_message_iterator_next(sink->upstream, &originals, &length);
		if (status != 0)
			return status;
		for (uint64_t i = 0; i < length; i++) {
			bt_message *copy = mirror_message(sink->mirror, originals[i]);
			if (copy)
				g_queue_push_tail(&sink->ready, copy);
			bt_message_put_ref(originals[i]);
		}
	}
	for (*count = 0; *count < capacity && sink->ready.length > 0; ++*count)
		messages[*count] = g_queue_pop_head(&sink->ready);
	return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
}

static void finalize_iterator(bt_self_message_iterator *self)
{
	struct sink *sink = sink_of_iterator(self);
	g_queue_clear_full(&sink->ready, (GDestroyNotify)bt_message_put_ref);
	g_clear_pointer(&sink->mirror, mirror_free);
}

static bool build_inner(struct sink *sink, const bt_component_class_sink *ctf,
			const bt_value *params)
{
	bt_message_iterator_class *iterators = bt_message_iterator_class_create(next);
	bt_message_iterator_class_set_finalize_method(iterators, finalize_iterator);
	bt_component_class_source *class = bt_component_class_source_create("copy", iterators);
	bt_component_class_source_set_initialize_method(class, initialize_source);
	const bt_component_source *source = NULL;
	const bt_component_sink *writer = NULL;
	bool built =
		!bt_graph_add_source_component_with_initialize_method_data(
			sink->inner, class, "copy", NULL, sink, BT_LOGGING_LEVEL_NONE, &source) &&
		!bt_graph_add_sink_component(sink->inner, ctf, "ctf.fs", params,
					     BT_LOGGING_LEVEL_NONE, &writer) &&
		!bt_graph_connect_ports(
			sink->inner,
			bt_component_source_borrow_output_port_by_index_const(source, 0),
			bt_component_sink_borrow_input_port_by_index_const(writer, 0), NULL);
	bt_component_class_source_put_ref(class);
	bt_message_iterator_class_put_ref(iterators);
	return built;
}

static void finalize(bt_self_component_sink *self)
{
	struct sink *sink = sink_of(self);
	bt_graph_put_ref(sink->inner);
	bt_message_iterator_put_ref(sink->upstream);
	g_free(sink);
}

static bt_component_class_initialize_method_status
initialize(bt_self_component_sink *self,
	   G_GNUC_UNUSED bt_self_component_sink_configuration *configuration,
	   const bt_value *params, void *ctf)
{
	struct sink *sink = g_new0(struct sink, 1);
	bt_self_component_set_data(bt_self_component_sink_as_self_component(self), sink);
	sink->inner = bt_graph_create(0);
	if (build_inner(sink, ctf, params) &&
	    !bt_self_component_sink_add_input_port(self, "in", NULL, NULL))
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
	finalize(self);
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
}

static bt_component_class_sink_graph_is_configured_method_status
configured(bt_self_component_sink *self)
{
	return (int)bt_message_iterator_create_from_sink_component(
		self, bt_self_component_sink_borrow_input_port_by_index(self, 0),
		&sink_of(self)->upstream);
}

static bt_component_class_sink_consume_method_status consume(bt_self_component_sink *self)
{
	return (int)bt_graph_run_once(sink_of(self)->inner);
}

bt_component_class_sink *ctf1_sink_class_new(void)
{
	bt_component_class_sink *class = bt_component_class_sink_create("ctf1", consume);
	bt_component_class_sink_set_get_supported_mip_versions_method(class, sink_mip_versions);
	bt_component_class_sink_set_initialize_method(class, initialize);
	bt_component_class_sink_set_graph_is_configured_method(class, configured);
	bt_component_class_sink_set_finalize_method(class, finalize);
	return class;
}
