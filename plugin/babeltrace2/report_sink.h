/* sink.cutide.report: feeds events to the analysis, and writes the report when they end. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "plugin/babeltrace2/report_settings.h"

typedef bool settings_reader(struct report_settings *settings, const bt_value *parameters,
			     GError **error);

/* Initializes a sink of any class that has the other methods here. `feed` may be NULL. */
bt_component_class_initialize_method_status report_sink_open(bt_self_component_sink *self,
							     const bt_value *parameters,
							     settings_reader *read_settings,
							     void *feed);

bt_component_class_initialize_method_status
report_initialize(bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,
		  const bt_value *parameters, void *data);
bt_component_class_port_connected_method_status
report_port_connected(bt_self_component_sink *self, bt_self_component_port_input *port,
		      const bt_port_output *other);
bt_component_class_sink_graph_is_configured_method_status
report_graph_is_configured(bt_self_component_sink *self);
bt_component_class_sink_consume_method_status report_consume(bt_self_component_sink *self);
void report_finalize(bt_self_component_sink *self);

/*
 * The same class for a program that links it. Given an open struct feed as its initialization data,
 * a component only fills that, and leaves the rest to the program. The caller owns the reference.
 */
bt_component_class_sink *report_sink_class_new(void);
