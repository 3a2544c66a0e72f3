/* The Babeltrace2 methods of the components filter.cutide.retime and sink.cutide.perfetto. */
#pragma once

#include <babeltrace2/babeltrace.h>

bt_component_class_initialize_method_status
retime_initialize(bt_self_component_filter *self,
		  bt_self_component_filter_configuration *configuration, const bt_value *parameters,
		  void *data);
void retime_finalize(bt_self_component_filter *self);
bt_message_iterator_class_initialize_method_status
retime_iterator_initialize(bt_self_message_iterator *self,
			   bt_self_message_iterator_configuration *configuration,
			   bt_self_component_port_output *port);
void retime_iterator_finalize(bt_self_message_iterator *self);
bt_message_iterator_class_next_method_status retime_iterator_next(bt_self_message_iterator *self,
								  bt_message_array_const messages,
								  uint64_t capacity,
								  uint64_t *count);

bt_component_class_initialize_method_status
perfetto_initialize(bt_self_component_sink *self,
		    bt_self_component_sink_configuration *configuration, const bt_value *parameters,
		    void *data);
void perfetto_finalize(bt_self_component_sink *self);
bt_component_class_sink_graph_is_configured_method_status
perfetto_configured(bt_self_component_sink *self);
bt_component_class_sink_consume_method_status perfetto_consume(bt_self_component_sink *self);
