/*
 * The Babeltrace2 methods of the importers src.cutide.kineto and src.cutide.nsys, which differ only
 * in their reader. A component has one port and one stream, however many `inputs` it has.
 */
#pragma once

#include <babeltrace2/babeltrace.h>

#define IMPORT_METHODS(format)                                                                     \
	bt_component_class_initialize_method_status format##_initialize(                           \
		bt_self_component_source *self,                                                    \
		bt_self_component_source_configuration *configuration, const bt_value *parameters, \
		void *data);                                                                       \
	bt_component_class_query_method_status format##_query(                                     \
		bt_self_component_class_source *class, bt_private_query_executor *executor,        \
		const char *object, const bt_value *parameters, void *data,                        \
		const bt_value **result)

IMPORT_METHODS(kineto);
IMPORT_METHODS(nsys);

void import_finalize(bt_self_component_source *self);

bt_message_iterator_class_initialize_method_status
import_iterator_initialize(bt_self_message_iterator *self,
			   bt_self_message_iterator_configuration *configuration,
			   bt_self_component_port_output *port);
void import_iterator_finalize(bt_self_message_iterator *self);
bt_message_iterator_class_next_method_status import_iterator_next(bt_self_message_iterator *self,
								  bt_message_array_const messages,
								  uint64_t capacity,
								  uint64_t *count);
bt_message_iterator_class_seek_beginning_method_status
import_iterator_seek_beginning(bt_self_message_iterator *self);
