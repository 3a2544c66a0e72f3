/* Runs a Babeltrace2 graph: the sources of some inputs, then any filters, then a sink. */
#pragma once

#include "analysis/table/report.h"
#include "plugin/cli/read/inputs.h"

struct stage {
	const char *plugin, *name; /* "utils" and "muxer" for filter.utils.muxer */
	const bt_value *params;	   /* weak; may be NULL */

	/* For a sink that is linked in and not loaded from the plugin. Both weak. */
	const bt_component_class_sink *own_class;
	void *initialization_data;
};

#define STAGE_MUXER ((struct stage){ "utils", "muxer", NULL })

/* These add to a stage's parameters. They leave out a NULL text, and times that are NO_VALUE. */
void params_set_text(bt_value *params, const char *name, const char *text);
void params_set_texts(bt_value *params, const char *name, const char *const *texts);
void params_set_selection(bt_value *params, struct selection selection);

/*
 * The last stage is a sink and the others are filters. Each output port is connected to the next
 * free input port of the following stage, so a sink with one port needs STAGE_MUXER before it. The
 * traces go through repair_inputs() first.
 *
 * A stage of our own plugin that does not initialise gives CUTIDE_ERROR_USAGE. On a termination
 * signal the components are finalised, and then the process dies of that signal.
 */
bool graph_run(const struct inputs *inputs, const struct stage *stages, size_t stage_count,
	       GError **error);
