#include "plugin/cli/live/viewer.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"
#include "plugin/cli/base/deadline.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/read/graph_error.h"

#define SOURCE_NAME "live"
#define ATTACH_TIMEOUT_S 60
#define RETRY_US 50000
#define MESSAGE_BYTES 4096
#define ATTACHED "."

static bt_interrupter *interrupter;

struct reading {
	const char *url;
	const bt_value *params;
	int listener; /* a socket to tell once the session is reached; then -1 */
	const bt_component_class_source *source_class;
	const bt_component_class_sink *sink_class;
};

static bool find_classes(struct reading *reading, const GPtrArray *plugins, GError **error)
{
	const bt_plugin *ours = plugins_find(plugins, "cutide", error);
	const bt_plugin *ctf = ours ? plugins_find(plugins, "ctf", error) : NULL;
	if (!ctf)
		return false;
	reading->sink_class = bt_plugin_borrow_sink_component_class_by_name_const(ours, "report");
	reading->source_class =
		bt_plugin_borrow_source_component_class_by_name_const(ctf, "lttng-live");
	if (reading->sink_class && reading->source_class)
		return true;
	return FAIL(error, "Babeltrace2 lacks source.ctf.lttng-live or sink.cutide.report; install "
			   "babeltrace2 and cutide again");
}

/* A line for each live session of the relay daemon. NULL if that does not answer. */
static char *list_sessions(const struct reading *reading)
{
	const char *path = strchr(strstr(reading->url, "://") + strlen("://"), '/');
	g_autofree char *relay = g_strndup(reading->url, path ? (size_t)(path - reading->url)
							      : strlen(reading->url));
	g_autoptr(bt_value) params = bt_value_map_create();
	bt_value_map_insert_string_entry(params, "url", relay);
	g_autoptr(bt_query_executor) query = bt_query_executor_create(
		bt_component_class_source_as_component_class_const(reading->source_class),
		"sessions", params);
	const bt_value *sessions = NULL;
	if (bt_query_executor_query(query, &sessions) != BT_QUERY_EXECUTOR_QUERY_STATUS_OK) {
		bt_current_thread_clear_error();
		return NULL;
	}
	GString *lines = g_string_new(NULL);
	for (uint64_t i = 0; i < bt_value_array_get_length(sessions); i++) {
		const bt_value *session = bt_value_array_borrow_element_by_index_const(sessions, i);
		g_autofree char *word = shell_word(
			bt_value_string_get(bt_value_map_borrow_entry_value_const(session, "url")));
		g_string_append_printf(lines, "\n  cutide top %s", word);
	}
	bt_value_put_ref(sessions);
	return g_string_free(lines, FALSE);
}

static bool refuse_url(const struct reading *reading, GError **error)
{
	g_autofree char *sessions = list_sessions(reading);
	const char *why = "that relay daemon has no live session";
	if (!sessions)
		why = "no relay daemon answers. Check that lttng-relayd runs there, and that the "
		      "port "
		      "is its --live-port, which by default only its own host reaches";
	else if (*sessions)
		why = "there is no such session, or it has a viewer already. These are live:";
	return FAIL(error, "cannot watch %s: %s%s", reading->url, why, sessions ? sessions : "");
}

static bool take_failure(const struct reading *reading, bool attached, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *component = NULL;
	graph_error_take(&cause, CUTIDE_ERROR_FAILED, &component);
	if (component && !g_str_equal(component, SOURCE_NAME)) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	if (!attached)
		return refuse_url(reading, error);
	g_autofree char *sessions = list_sessions(reading);
	return FAIL(error, "lost the session %s: %s", reading->url,
		    sessions ? cause->message : "its relay daemon has gone");
}

static bt_graph *create_graph(const struct reading *reading, const bt_value *source_params)
{
	g_autoptr(bt_component_descriptor_set) set = bt_component_descriptor_set_create();
	bt_component_descriptor_set_add_descriptor(
		set, bt_component_class_source_as_component_class_const(reading->source_class),
		source_params);
	bt_component_descriptor_set_add_descriptor(
		set, bt_component_class_sink_as_component_class_const(reading->sink_class),
		reading->params);
	uint64_t version = 0;
	return bt_get_greatest_operative_mip_version(set, BT_LOGGING_LEVEL_NONE, &version) < 0
		       ? NULL
		       : bt_graph_create(version);
}

static bool build(const struct reading *reading, bt_graph **graph)
{
	g_autoptr(bt_value) params = bt_value_map_create();
	bt_value *inputs = NULL;
	bt_value_map_insert_empty_array_entry(params, "inputs", &inputs);
	bt_value_array_append_string_element(inputs, reading->url);
	/* Only at the start: a session that ends later ends the source. */
	bt_value_map_insert_string_entry(params, "session-not-found-action", "fail");
	const bt_component_source *source;
	const bt_component_sink *sink;
	*graph = create_graph(reading, params);
	return *graph && !bt_graph_add_interrupter(*graph, interrupter) &&
	       !bt_graph_add_sink_component(*graph, reading->sink_class, "view", reading->params,
					    BT_LOGGING_LEVEL_NONE, &sink) &&
	       !bt_graph_add_source_component(*graph, reading->source_class, SOURCE_NAME, params,
					      BT_LOGGING_LEVEL_NONE, &source) &&
	       !bt_graph_connect_ports(
		       *graph, bt_component_source_borrow_output_port_by_index_const(source, 0),
		       bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
}

/* The sink writes the total when the graph is released, however that comes about. */
static bool read_session(struct reading *reading, GError **error)
{
	g_autoptr(GPtrArray) plugins = plugins_load(error);
	if (!plugins || !find_classes(reading, plugins, error))
		return false;
	/* Babeltrace 2.0 crashes on a URL without a path. */
	if (!g_regex_match_simple("://[^/]+/host/[^/]+/.", reading->url, G_REGEX_RAW, 0))
		return refuse_url(reading, error);
	g_autoptr(bt_graph) graph = NULL;
	if (!build(reading, &graph))
		return take_failure(reading, false, error);
	for (bool attached = false;; attached = true) {
		bt_graph_run_once_status status = bt_graph_run_once(graph);
		if (bt_interrupter_is_set(interrupter)) {
			bt_current_thread_clear_error();
			return true;
		}
		if (status < 0)
			return take_failure(reading, attached, error);
		if (reading->listener >= 0)
			send(reading->listener, ATTACHED, strlen(ATTACHED), MSG_NOSIGNAL);
		reading->listener = -1;
		if (status == BT_GRAPH_RUN_ONCE_STATUS_END)
			return true;
		if (status == BT_GRAPH_RUN_ONCE_STATUS_AGAIN)
			g_usleep(RETRY_US);
	}
}

bool viewer_show(const char *url, const bt_value *params, int64_t duration_ns, GError **error)
{
	/* It lives as long as the handlers do. */
	interrupter = bt_interrupter_create();
	signals_interrupt_on_stop(interrupter, duration_ns);
	return read_session(&(struct reading){ url, params, -1 }, error);
}

static int serve(int socket, const bt_value *params)
{
	char url[MESSAGE_BYTES] = "";
	if (recv(socket, url, sizeof(url) - 1, 0) <= 0)
		return EXIT_SUCCESS;
	interrupter = bt_interrupter_create();
	struct reading reading = { url, params, socket };
	g_autoptr(GError) error = NULL;
	bool ok = read_session(&reading, &error);
	if (!ok && reading.listener >= 0) {
		send(socket, error->message, strlen(error->message), MSG_NOSIGNAL);
		return EXIT_FAILURE;
	}
	if (!ok && signals_pipe_broke())
		signals_die_of(SIGPIPE);
	if (!ok)
		say("%s", error->message);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool viewer_fork(struct viewer *viewer, const bt_value *params, GError **error)
{
	viewer->pid = child_fork_connected(0, &viewer->socket, error);
	if (viewer->pid == 0)
		_exit(serve(viewer->socket, params));
	return viewer->pid > 0;
}

bool viewer_attach(struct viewer *viewer, const char *url, GError **error)
{
	char answer[MESSAGE_BYTES] = "";
	struct deadline deadline = deadline_in(ATTACH_TIMEOUT_S);
	bool readable = send(viewer->socket, url, strlen(url), MSG_NOSIGNAL) <= 0;
	while (!readable) {
		if (!deadline_poll(&deadline, viewer->socket, &readable))
			return FAIL(error, "LTTng's relay daemon did not answer");
	}
	recv(viewer->socket, answer, sizeof(answer) - 1, 0);
	if (g_str_equal(answer, ATTACHED))
		return true;
	return FAIL(error, "%s", *answer ? answer : "the process that shows the view has died");
}

void viewer_hang_up(const struct viewer *viewer)
{
	shutdown(viewer->socket, SHUT_WR);
}

bool viewer_has_ended(const struct viewer *viewer)
{
	return poll(&(struct pollfd){ viewer->socket }, 1, 0) > 0;
}

int viewer_await(struct viewer *viewer)
{
	close(viewer->socket);
	int status = child_wait(viewer->pid);
	if (child_signal(status) && child_signal(status) != SIGPIPE)
		say("the process that shows the view has died: %s", child_signal_text(status));
	return status;
}
