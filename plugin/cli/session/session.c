#include "plugin/cli/session/session.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"
#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/session/control.h"
#include "plugin/cli/session/daemon.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/request.h"

#define DRAIN_POLL_US 5000
#define LIVE_PERIOD_US 200000
#define VIEW_PERIOD_US 100000
#define WARM_UP_DESCRIPTORS 20
#define TRACE_FORMAT_CTF_1_8 1

typedef struct lttng_session_descriptor Descriptor;
typedef struct lttng_process_attr_tracker_handle Tracker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptor, lttng_session_descriptor_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, lttng_process_attr_tracker_handle_destroy)

/* The data of a request. */
struct target {
	const char *name;
	const struct session_options *options;
	const GArray *added, *removed; /* pid_t */
};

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

static bool track(const void *data, G_GNUC_UNUSED void *answer, GError **error)
{
	const struct target *target = data;
	g_autoptr(Tracker) tracker = tracker_of(target->name);
	bool ok = tracker != NULL;
	for (guint i = 0; ok && i < target->removed->len; i++)
		lttng_process_attr_virtual_process_id_tracker_handle_remove_pid(
			tracker, g_array_index(target->removed, pid_t, i));
	for (guint i = 0; ok && i < target->added->len; i++)
		ok = lttng_process_attr_virtual_process_id_tracker_handle_add_pid(
			     tracker, g_array_index(target->added, pid_t, i)) >= 0;
	return check_tracking(ok, false, error);
}

/* The pid of a process that has ended may be reused by an unrelated one. */
static gboolean untrack_if_ended(void *key, G_GNUC_UNUSED void *value, void *removed)
{
	pid_t pid = GPOINTER_TO_INT(key);
	return !process_is_alive(pid) && g_array_append_val(removed, pid);
}

bool session_track_tree(const char *name, pid_t root, GHashTable *tracked, GError **error)
{
	g_autoptr(GArray) added = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GArray) removed = g_array_new(false, false, sizeof(pid_t));
	g_hash_table_foreach_remove(tracked, untrack_if_ended, removed);
	g_autoptr(GHashTable) tree = processes_below(root);
	GHashTableIter each;
	g_hash_table_iter_init(&each, tree);
	for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
		pid_t pid = GPOINTER_TO_INT(key);
		if (process_is_alive(pid) && g_hash_table_add(tracked, key))
			g_array_append_val(added, pid);
	}
	struct target target = { name, .added = added, .removed = removed };
	return added->len + removed->len == 0 ||
	       request_make((struct request){ track, &target }, error);
}

static bool create(const void *data, G_GNUC_UNUSED void *answer, GError **error)
{
	const char *name = ((const struct target *)data)->name;
	const struct session_options *options = ((const struct target *)data)->options;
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

bool session_create(const char *name, const struct session_options *options, GError **error)
{
	return request_make((struct request){ create, &(struct target){ name, options } }, error);
}

/*
 * LTTng allocates and clears the buffers when the first traceable process appears, and makes that
 * process wait. A throw-away process takes the wait, which in the program would be reported as CUDA
 * start-up. It also declares all of our events, which completes the trace's metadata.
 */
static void warm_up(const struct target *target)
{
	/* LTTng-UST waits out its whole timeout if it runs out of descriptors this early. */
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_max < WARM_UP_DESCRIPTORS)
		return;
	pid_t child = child_fork(CHILD_DIES_WITH_PARENT, NULL);
	if (child < 0)
		return;
	g_autoptr(Tracker) tracker = target->options->tracks_pids ? tracker_of(target->name) : NULL;
	if (child == 0) {
		limit.rlim_cur = MAX(limit.rlim_cur, WARM_UP_DESCRIPTORS);
		setrlimit(RLIMIT_NOFILE, &limit);
		if (tracker)
			lttng_process_attr_virtual_process_id_tracker_handle_add_pid(tracker,
										     getpid());
		dlopen(install_path(INSTALL_LIBRARY), RTLD_NOW);
		dlopen(install_path(INSTALL_BRIDGE), RTLD_NOW);
		_exit(0);
	}
	child_wait(child);
	if (tracker)
		lttng_process_attr_virtual_process_id_tracker_handle_remove_pid(tracker, child);
}

static bool start(const void *data, G_GNUC_UNUSED void *answer, GError **error)
{
	const struct target *target = data;
	if (!control_check(lttng_start_tracing(target->name), "start the session", error))
		return false;
	warm_up(target);
	return true;
}

bool session_start(const char *name, const struct session_options *options, GError **error)
{
	struct target target = { name, options };
	return request_make((struct request){ start, &target, .writes = true }, error);
}

static bool find(const void *name, void *answer, GError **error)
{
	struct session_state *state = answer;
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
	if (at < count)
		return true;
	g_autofree char *list = daemon_command("list");
	return FAIL(error,
		    "there is no LTTng session `%s`; to see those that there are, run:\n  %s",
		    (const char *)name, list);
}

bool session_find(const char *name, struct session_state *state, GError **error)
{
	return request_make((struct request){ find, name, state, sizeof(*state) }, error);
}

bool session_exists(const char *name)
{
	struct session_state state = { 0 };
	return session_find(name, &state, NULL);
}

static bool snapshot(const void *name, G_GNUC_UNUSED void *answer, GError **error)
{
	int result = lttng_snapshot_record(name, NULL, 0);
	return result == -LTTNG_ERR_SNAPSHOT_NODATA ||
	       control_check(result, "write the snapshot", error);
}

bool session_snapshot(const char *name, GError **error)
{
	return request_make((struct request){ snapshot, name, .writes = true }, error);
}

/* Stops it, and waits until its buffers are written out. Negative after an error. */
static int stop(const char *name)
{
	int pending = lttng_stop_tracing_no_wait(name);
	if (pending < 0 && pending != -LTTNG_ERR_TRACE_ALREADY_STOPPED)
		return pending;
	while ((pending = lttng_data_pending(name)) == 1)
		g_usleep(DRAIN_POLL_US);
	return pending;
}

static bool stop_at_once(const void *name, G_GNUC_UNUSED void *answer, GError **error)
{
	return control_check(lttng_stop_tracing_no_wait(name), "stop the session", error);
}

void session_stop(const char *name)
{
	request_make((struct request){ stop_at_once, name }, NULL);
}

static bool flush(const void *name, G_GNUC_UNUSED void *answer, GError **error)
{
	return control_check(stop(name), "write the start of the trace", error) &&
	       control_check(lttng_start_tracing(name), "start the session", error);
}

bool session_flush(const char *name, GError **error)
{
	return request_make((struct request){ flush, name }, error);
}

static bool destroy(const void *name, G_GNUC_UNUSED void *answer, GError **error)
{
	int stopped = stop(name);
	int destroyed = lttng_destroy_session(name);
	return control_check(MIN(stopped, destroyed), "finish the trace", error);
}

/* A daemon that was only slow would keep the session, and its buffers, for ever. */
static void destroy_later(const char *name)
{
	if (child_fork(0, NULL) != 0)
		return;
	child_detach(-1, -1);
	signals_unblock_all(NULL);
	(void)!chdir("/");
	lttng_stop_tracing_no_wait(name);
	lttng_destroy_session_no_wait(name);
	_exit(0);
}

bool session_destroy(const char *name, GError **error)
{
	if (!session_exists(name) && !request_went_unanswered())
		return FAIL(error,
			    "LTTng's session daemon died or was restarted, or the session was "
			    "destroyed, before the recording ended");
	bool ok = request_make((struct request){ destroy, name, .writes = true }, error);
	if (request_went_unanswered())
		destroy_later(name);
	return ok;
}
