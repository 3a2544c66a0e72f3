/* sink.cutide.sqlite: the report sink, with the export in place of a report. */
#pragma once

#include <babeltrace2/babeltrace.h>

bt_component_class_initialize_method_status
sqlite_initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
		  const bt_value *parameters, void *data);
