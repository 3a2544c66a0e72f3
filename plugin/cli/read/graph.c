#include "plugin/cli/read/graph.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "plugin/cli/base/say.h"
#include "plugin/cli/base/signals.h"
#include "plugin/cli/read/diagnose.h"
#include "plugin/cli/read/graph_error.h"
#include "plugin/cli/read/repair.h"
#include "plugin/cli/read/trim.h"

#define SOURCE_PREFIX "source-"
#define RETRY_US 10000

/* A stage in the graph. One of the classes is set, and then one of the components. All weak. */
struct node {
	const bt_component_class_filter *filter_class;
	const bt_component_class_sink *sink_class;
	const bt_component_filter *filter;
	const bt_component_sink *sink;
	uint64_t ports_used;
};

void params_set_text(bt_value *params, const char *name, const char *text)
{
	if (text)
		bt_value_map_insert_string_entry(params, name, text);
}

void params_set_texts(bt_value *params, const char *name, const char *const *texts)
{
	bt_value *array = NULL;
	if (texts)
		bt_value_map_insert_empty_array_entry(params, name, &array);
	for (; array && *texts; texts++)
		bt_value_array_append_string_element(array, *texts);
}

void params_set_selection(bt_value *params, struct selection selection)
{
	params_set_text(params, "range", selection.range);
	if (selection.from_ns != NO_VALUE)
		bt_value_map_insert_signed_integer_entry(params, "from", selection.from_ns);
	if (selection.to_ns != NO_VALUE)
		bt_value_map_insert_signed_integer_entry(params, "to", selection.to_ns);
}

static bool find_class(const struct inputs *inputs, const struct stage *stage, bool is_sink,
		       struct node *node, GError **error)
{
	node->sink_class = stage->own_class;
	if (node->sink_class)
		return true;
	const bt_plugin *plugin = plugins_find(inputs->plugins, stage->plugin, error);
	if (!plugin)
		return false;
	if (is_sink)
		node->sink_class =
			bt_plugin_borrow_sink_component_class_by_name_const(plugin, stage->name);
	else
		node->filter_class =
			bt_plugin_borrow_filter_component_class_by_name_const(plugin, stage->name);
	if (node->sink_class || node->filter_class)
		return true;
	return FAIL(error, "%s lacks the component `%s`; build or install it again",
		    bt_plugin_get_path(plugin), stage->name);
}

/* Our own sources name their file in each message; Babeltrace2's often do not. */
static void name_source(const struct source *source, GError **error)
{
	const char *path = source->paths->pdata[0];
	if (!error)
		return;
	if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		g_autofree char *explanation =
			diagnose_ctf_failure(source->paths, (*error)->message);
		g_clear_error(error);
		FAIL(error, "%s", explanation);
	} else if (!strstr((*error)->message, path)) {
		g_prefix_error(error, "cannot read %s: ", path);
	}
}

static bool take_failure(const struct inputs *inputs, GError **error)
{
	g_autofree char *component = NULL;
	graph_error_take(error, CUTIDE_ERROR_FAILED, &component);
	if (component && g_str_has_prefix(component, SOURCE_PREFIX)) {
		size_t index = strtoul(component + strlen(SOURCE_PREFIX), NULL, 10);
		name_source(inputs->sources->pdata[index], error);
	} else if (error && strstr((*error)->message, "timestamp is less than muxer")) {
		g_clear_error(error);
		FAIL(error,
		     "a trace is damaged, so that its times go back; copy or record it again");
	}
	return false;
}

static void describe_source(bt_component_descriptor_set *set, const struct source *source)
{
	g_autoptr(bt_value) params = source_params(source);
	bt_component_descriptor_set_add_descriptor(
		set, bt_component_class_source_as_component_class_const(source->reader), params);
}

/*
 * Babeltrace 2.1 opens each trace to learn its message protocol, and does not say which one failed.
 * So this tries them one at a time.
 */
static void name_unopened_source(const struct inputs *inputs, GError **error)
{
	for (guint i = 0; i < inputs->sources->len; i++) {
		g_autoptr(bt_component_descriptor_set) set = bt_component_descriptor_set_create();
		describe_source(set, inputs->sources->pdata[i]);
		uint64_t version = 0;
		if (bt_get_greatest_operative_mip_version(set, BT_LOGGING_LEVEL_NONE, &version) <
		    0) {
			bt_current_thread_clear_error();
			name_source(inputs->sources->pdata[i], error);
			return;
		}
	}
}

/* Makes a graph of the newest message protocol that all its components speak. */
static bt_graph *create_graph(const struct inputs *inputs, const struct stage *stages,
			      const struct node *nodes, size_t count, GError **error)
{
	g_autoptr(bt_component_descriptor_set) set = bt_component_descriptor_set_create();
	for (guint i = 0; i < inputs->sources->len; i++)
		describe_source(set, inputs->sources->pdata[i]);
	for (size_t i = 0; i < count; i++) {
		const struct node *node = &nodes[i];
		bt_component_descriptor_set_add_descriptor(
			set,
			node->sink_class
				? bt_component_class_sink_as_component_class_const(node->sink_class)
				: bt_component_class_filter_as_component_class_const(
					  node->filter_class),
			stages[i].params);
	}

	uint64_t version = 0;
	switch (bt_get_greatest_operative_mip_version(set, BT_LOGGING_LEVEL_NONE, &version)) {
	case BT_GET_GREATEST_OPERATIVE_MIP_VERSION_STATUS_OK:
		return bt_graph_create(version);
	case BT_GET_GREATEST_OPERATIVE_MIP_VERSION_STATUS_NO_MATCH:
		return FAIL_NULL(
			error,
			"a trace is in CTF 2, for which this command needs a cutide that was built "
			"with Babeltrace 2.1 or later. Build it again, or " CTF_1_FIX);
	default:
		graph_error_take(error, CUTIDE_ERROR_FAILED, NULL);
		name_unopened_source(inputs, error);
		return NULL;
	}
}

static bool add_stage(bt_graph *graph, const struct stage *stage, struct node *node, GError **error)
{
	g_autofree char *name = g_strconcat(stage->plugin, ".", stage->name, NULL);
	bt_graph_add_component_status status =
		node->sink_class
			? bt_graph_add_sink_component_with_initialize_method_data(
				  graph, node->sink_class, name, stage->params,
				  stage->initialization_data, BT_LOGGING_LEVEL_NONE, &node->sink)
			: bt_graph_add_filter_component(graph, node->filter_class, name,
							stage->params, BT_LOGGING_LEVEL_NONE,
							&node->filter);
	if (status == BT_GRAPH_ADD_COMPONENT_STATUS_OK)
		return true;
	graph_error_take(error,
			 g_str_equal(stage->plugin, "cutide") ? CUTIDE_ERROR_USAGE
							      : CUTIDE_ERROR_FAILED,
			 NULL);
	return false;
}

static bool feed(bt_graph *graph, const bt_port_output *output, struct node *node, GError **error)
{
	uint64_t index = node->ports_used++;
	const bt_port_input *input = NULL;
	if (node->sink && index < bt_component_sink_get_input_port_count(node->sink))
		input = bt_component_sink_borrow_input_port_by_index_const(node->sink, index);
	if (node->filter && index < bt_component_filter_get_input_port_count(node->filter))
		input = bt_component_filter_borrow_input_port_by_index_const(node->filter, index);
	if (!input)
		return FAIL(
			error,
			"a component of the graph has fewer input ports than there are streams");
	if (bt_graph_connect_ports(graph, output, input, NULL) == BT_GRAPH_CONNECT_PORTS_STATUS_OK)
		return true;
	graph_error_take(error, CUTIDE_ERROR_FAILED, NULL);
	return false;
}

static bool feed_from_filter(bt_graph *graph, const bt_component_filter *filter, struct node *next,
			     GError **error)
{
	for (uint64_t i = 0; i < bt_component_filter_get_output_port_count(filter); i++) {
		if (!feed(graph, bt_component_filter_borrow_output_port_by_index_const(filter, i),
			  next, error))
			return false;
	}
	return true;
}

/* Connects a source's port, through a trimming filter if the source's `begins` name the port. */
static bool feed_from_port(bt_graph *graph, const struct inputs *inputs, guint index,
			   const bt_port_output *port, struct node *next, GError **error)
{
	const struct source *source = inputs->sources->pdata[index];
	const char *port_name = bt_port_get_name(bt_port_output_as_port_const(port));
	const bt_value *begin =
		source->begins ? bt_value_map_borrow_entry_value_const(source->begins, port_name)
			       : NULL;
	if (!begin)
		return feed(graph, port, next, error);

	g_autofree char *name = g_strdup_printf(SOURCE_PREFIX "%u %s", index, port_name);
	struct node trimmer = { .filter =
					trim_add(graph, name, bt_value_integer_signed_get(begin)) };
	if (!trimmer.filter)
		return take_failure(inputs, error);
	return feed(graph, port, &trimmer, error) &&
	       feed_from_filter(graph, trimmer.filter, next, error);
}

static bool add_source(bt_graph *graph, const struct inputs *inputs, guint index, struct node *next,
		       GError **error)
{
	const struct source *source = inputs->sources->pdata[index];
	g_autofree char *name = g_strdup_printf(SOURCE_PREFIX "%u", index);
	g_autoptr(bt_value) params = source_params(source);
	const bt_component_source *component = NULL;
	if (bt_graph_add_source_component(graph, source->reader, name, params,
					  BT_LOGGING_LEVEL_NONE,
					  &component) != BT_GRAPH_ADD_COMPONENT_STATUS_OK) {
		graph_error_take(error, CUTIDE_ERROR_FAILED, NULL);
		name_source(source, error);
		return false;
	}
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(component); i++) {
		if (!feed_from_port(
			    graph, inputs, index,
			    bt_component_source_borrow_output_port_by_index_const(component, i),
			    next, error))
			return false;
	}
	return true;
}

static bool build_and_run(const struct inputs *inputs, const struct stage *stages, size_t count,
			  const bt_interrupter *interrupter, GError **error)
{
	g_autofree struct node *nodes = g_new0(struct node, count);
	for (size_t i = 0; i < count; i++) {
		if (!find_class(inputs, &stages[i], i == count - 1, &nodes[i], error))
			return false;
	}
	g_autoptr(bt_graph) graph = create_graph(inputs, stages, nodes, count, error);
	if (!graph)
		return false;
	bt_graph_add_interrupter(graph, interrupter);

	/* Stages first, so that a wrong parameter is refused before any trace is opened. */
	for (size_t i = 0; i < count; i++) {
		if (!add_stage(graph, &stages[i], &nodes[i], error))
			return false;
	}
	for (guint i = 0; i < inputs->sources->len && !bt_interrupter_is_set(interrupter); i++) {
		if (!add_source(graph, inputs, i, &nodes[0], error))
			return false;
	}
	for (size_t i = 0; i + 1 < count; i++) {
		if (!feed_from_filter(graph, nodes[i].filter, &nodes[i + 1], error))
			return false;
	}

	while (!bt_interrupter_is_set(interrupter)) {
		bt_graph_run_status status = bt_graph_run(graph);
		if (status != BT_GRAPH_RUN_STATUS_AGAIN)
			return status == BT_GRAPH_RUN_STATUS_OK || take_failure(inputs, error);
		g_usleep(RETRY_US);
	}
	return false;
}

/* A trace has an open file for each CPU of each host, which the usual soft limit cannot hold. */
static void allow_many_files(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

bool graph_run(const struct inputs *inputs, const struct stage *stages, size_t stage_count,
	       GError **error)
{
	allow_many_files();
	bt_interrupter *interrupter = bt_interrupter_create();
	signals_begin_interrupting(interrupter);
	struct repaired *repaired = repair_inputs(inputs, error);
	bool ok = repaired &&
		  build_and_run(&repaired->inputs, stages, stage_count, interrupter, error);
	/* A report mentions cut files itself; for other sinks we do. */
	for (guint i = 0;
	     ok && !g_str_equal(stages[stage_count - 1].name, "report") && i < repaired->cut->len;
	     i++)
		say("%s is cut off, so the events after the cut are missing",
		    (char *)repaired->cut->pdata[i]);
	g_clear_pointer(&repaired, repaired_free);
	signals_end_interrupting();
	bt_interrupter_put_ref(interrupter);
	return ok;
}
