/*
 * Does the first stages of a report and stops, to show what each costs.
 *
 *   report-stages read|fetch|order CTF_FOLDER
 *
 * `read` drops the messages of src.ctf.fs, `fetch` takes their fields too, and `order` also puts
 * the records in order. It prints how many messages, events or records came out.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugin/babeltrace2/feed.h"

struct sink {
	struct feed feed;
	void (*take)(struct sink *sink, const bt_message *message);
	int64_t count;
	GError *error;
};

static void require(bool holds, const char *otherwise)
{
	if (holds)
		return;
	fprintf(stderr, "report-stages: %s\n", otherwise);
	exit(EXIT_FAILURE);
}

static void check(const struct sink *sink)
{
	if (sink->error)
		require(false, sink->error->message);
}

static void take_nothing(struct sink *sink, const bt_message *message)
{
	(void)message;
	sink->count++;
}

static void take_fields(struct sink *sink, const bt_message *message)
{
	struct event event;
	if (bt_message_get_type(message) == BT_MESSAGE_TYPE_EVENT)
		sink->count += event_reader_read(sink->feed.reader, message, &event,
						 &sink->error) == READ_OURS;
}

static void take_record(struct sink *sink, const bt_message *message)
{
	feed_message(&sink->feed, message, &sink->error);
}

/* Reads a stream to its end, since a report too takes one after another. */
static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *data)
{
	struct sink *sink = data;
	for (;;) {
		bt_message_array_const messages;
		uint64_t count;
		bt_message_iterator_next_status status =
			bt_message_iterator_next(iterator, &messages, &count);
		if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
			return (int)status;
		for (uint64_t i = 0; i < count; i++) {
			sink->take(sink, messages[i]);
			check(sink);
			bt_message_put_ref(messages[i]);
		}
	}
}

static const bt_component_source *add_source(bt_graph *graph, const char *folder)
{
	const bt_plugin *plugin = NULL;
	bt_plugin_find("ctf", BT_TRUE, BT_TRUE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
	require(plugin, "Babeltrace2's plugin `ctf` is missing");
	bt_value *params = bt_value_map_create(), *inputs;
	bt_value_map_insert_empty_array_entry(params, "inputs", &inputs);
	bt_value_array_append_string_element(inputs, folder);
	const bt_component_source *source = NULL;
	bt_graph_add_source_component(
		graph, bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs"),
		"source", params, BT_LOGGING_LEVEL_NONE, &source);
	require(source, "cannot open the trace; name the folder that holds its metadata");
	bt_value_put_ref(params);
	bt_plugin_put_ref(plugin);
	return source;
}

static void read_trace(struct sink *sink, const char *folder)
{
	bt_graph *graph = bt_graph_create(0);
	const bt_component_source *source = add_source(graph, folder);
	for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
		g_autofree char *name = g_strdup_printf("sink-%" PRIu64, i);
		const bt_component_sink *component = NULL;
		bt_graph_add_simple_sink_component(graph, name, NULL, consume, NULL, sink,
						   &component);
		require(component, "cannot add a sink");
		bt_graph_connect_ports(
			graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			bt_component_sink_borrow_input_port_by_index_const(component, 0), NULL);
	}
	require(bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK, "cannot read the trace");
	bt_graph_put_ref(graph);
}

int main(int argc, char **argv)
{
	struct sink sink = { 0 };
	if (argc == 3)
		sink.take = g_str_equal(argv[1], "read")    ? take_nothing
			    : g_str_equal(argv[1], "fetch") ? take_fields
			    : g_str_equal(argv[1], "order") ? take_record
							    : NULL;
	if (!sink.take) {
		fputs("usage: report-stages read|fetch|order CTF_FOLDER\n", stderr);
		return 2;
	}
	feed_open(&sink.feed, ORDERING_DEFAULT_MEMORY_BYTES);
	read_trace(&sink, argv[2]);
	if (sink.take == take_record && feed_finish(&sink.feed, &sink.error))
		while (ordering_next(sink.feed.ordering, &sink.error))
			sink.count++;
	check(&sink);
	feed_close(&sink.feed);
	printf("%" PRId64 "\n", sink.count);
	return 0;
}
