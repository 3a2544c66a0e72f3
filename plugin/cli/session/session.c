#include "plugin/cli/session/session.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/session/control.h"
#include "plugin/cli/session/processes.h"

#define DRAIN_TIMEOUT_S 120
#define DRAIN_POLL_US 5000
#define LIVE_PERIOD_US 200000
#define VIEW_PERIOD_US 100000
#define TRACE_FORMAT_CTF_1_8 1

typedef struct lttng_session_descriptor Descriptor;
typedef struct lttng_process_attr_tracker_handle Tracker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptor, lttng_session_descriptor_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, lttng_process_attr_tracker_handle_destroy)

static Descriptor *describe(const char *name, const struct session_options *options)
{
	const char *url = options->url, *folder = options->folder;
	switch (options->kind) {
	case SESSION_LIVE:
		return lttng_session_descriptor_live_network_create(
			name, url, NULL,
			options->channel.view_only ? VIEW_PERIOD_US : LIVE_PERIOD_US);
	case SESSION_SNAPSHOT:
		return url ? lttng_session_descriptor_snapshot_network_create(name, url, NULL)
			   : lttng_session_descriptor_snapshot_local_create(name, folder);
	default:
		return url ? lttng_session_descriptor_network_create(name, url, NULL)
			   : lttng_session_descriptor_local_create(name, folder);
	}
}

/*
 * From 2.15 on LTTng writes CTF 2 unless told otherwise, which Babeltrace 2.0 cannot read and Trace
 * Compass only in part. The function is looked up, so that one build serves every release.
 */
static void choose_ctf_1_8(Descriptor *descriptor)
{
	int (*set_format)(Descriptor *, int) =
		dlsym(RTLD_DEFAULT, "lttng_session_descriptor_set_trace_format");
	if (descriptor && set_format)
		set_format(descriptor, TRACE_FORMAT_CTF_1_8);
}

static Tracker *tracker_of(const char *name)
{
	Tracker *tracker = NULL;
	lttng_session_get_tracker_handle(name, LTTNG_DOMAIN_UST,
					 LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, &tracker);
	return tracker;
}

static bool check_tracking(bool ok, bool view_only, GError **error)
{
	return control_check(ok ? 0 : -LTTNG_ERR_UNK,
			     view_only ? "choose the processes" : "choose the processes to record",
			     error);
}

static bool track_none(const char *name)
{
	g_autoptr(Tracker) tracker = tracker_of(name);
	return tracker && lttng_process_attr_tracker_handle_set_tracking_policy(
				  tracker, LTTNG_TRACKING_POLICY_INCLUDE_SET) >= 0;
}

/* The pid of a process that has ended may be reused by an unrelated one. */
static gboolean untrack_if_ended(void *key, G_GNUC_UNUSED void *value, void *name)
{
	pid_t pid = GPOINTER_TO_INT(key);
	if (process_is_alive(pid))
		return false;
	g_autoptr(Tracker) tracker = tracker_of(name);
	if (tracker)
		lttng_process_attr_virtual_process_id_tracker_handle_remove_pid(tracker, pid);
	return true;
}

bool session_track_tree(const char *name, pid_t root, GHashTable *tracked, GError **error)
{
	g_hash_table_foreach_remove(tracked, untrack_if_ended, (void *)name);
	g_autoptr(GHashTable) tree = processes_below(root);
	GHashTableIter each;
	g_hash_table_iter_init(&each, tree);
	for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
		pid_t pid = GPOINTER_TO_INT(key);
		if (!process_is_alive(pid) || !g_hash_table_add(tracked, key))
			continue;
		g_autoptr(Tracker) tracker = tracker_of(name);
		if (!check_tracking(
			    tracker && lttng_process_attr_virtual_process_id_tracker_handle_add_pid(
					       tracker, pid) >= 0,
			    false, error))
			return false;
	}
	return true;
}

bool session_create(const char *name, const struct session_options *options, GError **error)
{
	g_autoptr(Descriptor) descriptor = describe(name, options);
	if (!descriptor && options->url)
		return FAIL(error,
			    "LTTng cannot stream to `%s`; give a host that resolves, as "
			    "net://HOST or net://HOST:CONTROL_PORT:DATA_PORT",
			    options->url);
	choose_ctf_1_8(descriptor);
	struct channel_options channel = options->channel;
	channel.ring = options->kind == SESSION_SNAPSHOT;
	channel.flushed_often = options->kind == SESSION_PLAIN;
	enum lttng_error_code code =
		descriptor ? lttng_create_session_ext(descriptor) : LTTNG_ERR_INVALID;
	return control_check(code == LTTNG_OK ? 0 : -(int)code,
			     channel.view_only ? "create a live session" : "create a session",
			     error) &&
	       channel_add_ours(name, &channel, error) &&
	       (!options->events || channel_add_others(name, &channel, options->events, error)) &&
	       (!options->tracks_pids ||
		check_tracking(track_none(name), channel.view_only, error));
}

bool session_start(const char *name, GError **error)
{
	if (!control_check(lttng_start_tracing(name), "start the session", error))
		return false;
	/*
	 * LTTng allocates and clears the buffers when the first traceable process appears, and
	 * makes that process wait. A throw-away process takes the wait, which in the program would
	 * be reported as CUDA start-up.
	 */
	install_load_in_child(INSTALL_LIBRARY);
	return true;
}

bool session_find(const char *name, struct session_state *state)
{
	struct lttng_session *sessions = NULL;
	int count = lttng_list_sessions(&sessions), at = 0;
	while (at < count && !g_str_equal(sessions[at].name, name))
		at++;
	if (at < count) {
		const struct lttng_session *found = &sessions[at];
		*state = (struct session_state){ .running = found->enabled };
		if (found->snapshot_mode || found->live_timer_interval)
			state->kind = found->snapshot_mode ? SESSION_SNAPSHOT : SESSION_LIVE;
		lttng_session_get_creation_time(found, &state->created);
		g_strlcpy(state->output, found->path, sizeof(state->output));
	}
	if (count > 0)
		free(sessions);
	return at < count;
}

bool session_exists(const char *name)
{
	struct session_state state;
	return session_find(name, &state);
}

bool session_snapshot(const char *name, GError **error)
{
	int result = lttng_snapshot_record(name, NULL, 0);
	return result == -LTTNG_ERR_SNAPSHOT_NODATA ||
	       control_check(result, "write the snapshot", error);
}

bool session_destroy(const char *name, GError **error)
{
	int pending = lttng_stop_tracing_no_wait(name);
	if (pending < 0 && !session_exists(name))
		return FAIL(error,
			    "LTTng's session daemon died or was restarted, or the session was "
			    "destroyed, before the recording ended");
	gint64 deadline = g_get_monotonic_time() + (gint64)DRAIN_TIMEOUT_S * G_USEC_PER_SEC;
	if (pending >= 0 || pending == -LTTNG_ERR_TRACE_ALREADY_STOPPED) {
		while ((pending = lttng_data_pending(name)) == 1 &&
		       g_get_monotonic_time() < deadline)
			g_usleep(DRAIN_POLL_US);
	}
	if (pending == 1) {
		lttng_destroy_session_no_wait(name);
		return FAIL(error, "LTTng had not written all events after %d s; is the disk full?",
			    DRAIN_TIMEOUT_S);
	}
	int destroyed = lttng_destroy_session(name);
	return control_check(MIN(pending, destroyed), "finish the trace", error);
}
