#include "plugin/cli/record/attach.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/units.h"
#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/signals.h"
#include "plugin/cli/record/delivery.h"
#include "plugin/cli/session/control.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/request.h"

#define POLL_US 20000
#define RESCAN_PERIOD_US 500000
/* LTTng-UST may look for a new daemon only every 5 s. */
#define REGISTER_TIMEOUT_S 12
#define MAX_LISTED 256

#define RECIPE "  eval \"$(cutide env)\"; PROGRAM"

enum readiness {
	READY_NOT,
	READY_ANNOTATED, /* has libcutide only */
	READY_LATER,	 /* will load the bridge when it starts CUDA */
	READY_NOW,
};

/*
 * Our parent may have set the variables after it started, as the notebook extension does. /proc
 * does not show that, but we have inherited them.
 */
static GStrv environment_of(pid_t pid)
{
	return pid == getppid() ? g_get_environ() : process_environment(pid);
}

static enum readiness readiness_of(pid_t pid)
{
	if (process_has_bridge(pid))
		return READY_NOW;
	g_auto(GStrv) environment = environment_of(pid);
	const char *tool = g_environ_getenv(environment, "CUDA_INJECTION64_PATH");
	if (tool && g_str_has_suffix(tool, INSTALL_BRIDGE))
		return READY_LATER;
	return process_maps(pid, "/" INSTALL_LIBRARY) ? READY_ANNOTATED : READY_NOT;
}

/* The process that is most ready to be traced, among `root` and its descendants. */
static pid_t most_ready(pid_t root, enum readiness *readiness)
{
	g_autoptr(GHashTable) tree = processes_below(root);
	pid_t best = root;
	*readiness = readiness_of(root);
	GHashTableIter each;
	g_hash_table_iter_init(&each, tree);
	for (void *pid; *readiness != READY_NOW && g_hash_table_iter_next(&each, &pid, NULL);) {
		enum readiness other = readiness_of(GPOINTER_TO_INT(pid));
		if (other > *readiness && GPOINTER_TO_INT(pid) != getpid()) {
			*readiness = other;
			best = GPOINTER_TO_INT(pid);
		}
	}
	return best;
}

static void use_its_home(pid_t pid)
{
	g_auto(GStrv) environment = environment_of(pid);
	const char *home = g_environ_getenv(environment, "LTTNG_HOME");
	home = home ? home : g_environ_getenv(environment, "HOME");
	/* Root's daemon is at a fixed path, which every process tries unless it is a bundle's. */
	if (home && (getuid() != 0 || INSTALL_IS_BUNDLE))
		g_setenv("LTTNG_HOME", home, TRUE);
}

char *attach_check(pid_t pid, GError **error)
{
	g_autofree char *name = process_status(pid, "Name", false);
	g_autofree char *leader = process_status(pid, "Tgid", false);
	if (!name || !leader || !process_is_alive(pid))
		return FAIL_NULL(error, "no process %d is running", pid);
	if (strtol(leader, NULL, 10) != pid)
		return FAIL_NULL(error, "%d is a thread; give --pid its process, %s", pid, leader);
	enum readiness readiness = READY_NOT;
	use_its_home(most_ready(pid, &readiness));
	g_auto(GStrv) environment = process_environment(pid);
	if (readiness == READY_NOT)
		return FAIL_NULL(error,
				 "process %d (%s) %s cutide's bridge, which CUDA loads only as it "
				 "starts. Start the program again this way, and attach at any "
				 "time:\n" RECIPE,
				 pid, name,
				 environment ? "was started without"
					     : "is another user's, and shows no sign of");
	if (readiness == READY_ANNOTATED)
		say("process %d (%s) was started without cutide's bridge, so only its annotations "
		    "are recorded. For its GPU work, start it this way:\n" RECIPE,
		    pid, name);
	if (readiness == READY_LATER)
		say("process %d (%s) has not loaded the bridge yet; it does when it starts CUDA",
		    pid, name);
	return g_steal_pointer(&name);
}

/* Lists those of the pids in `data` that the daemon knows, and then a 0. */
static bool list_registered(const void *data, void *answer, G_GNUC_UNUSED GError **error)
{
	g_autoptr(Handle) handle = control_handle(NULL, false);
	struct lttng_event *events = NULL;
	int count = handle ? lttng_list_tracepoints(handle, &events) : 0;
	for (int i = 0, found = 0; i < count && found < MAX_LISTED; i++) {
		if ((g_str_equal(events[i].name, "cutide:kernel") ||
		     g_str_equal(events[i].name, "cutide_app:mark")) &&
		    g_hash_table_contains((GHashTable *)data, GINT_TO_POINTER(events[i].pid)))
			((pid_t *)answer)[found++] = events[i].pid;
	}
	free(events);
	return true;
}

static bool drop_registered(GHashTable *pids, GError **error)
{
	pid_t found[MAX_LISTED + 1] = { 0 };
	bool ok = request_make((struct request){ list_registered, pids, found, sizeof(found) },
			       error);
	for (const pid_t *pid = found; *pid; pid++)
		g_hash_table_remove(pids, GINT_TO_POINTER(*pid));
	return ok;
}

/* Below the root, one that has only libcutide may be a forked child, which never registers. */
static gboolean is_not_awaited(void *key, G_GNUC_UNUSED void *value, void *root)
{
	pid_t pid = GPOINTER_TO_INT(key);
	return !process_has_bridge(pid) && !(key == root && process_maps(pid, "/" INSTALL_LIBRARY));
}

/* Waits for the processes to find a daemon that started after them. Fails if none does. */
static bool await_registration(pid_t root, GError **error)
{
	g_autoptr(GHashTable) unregistered = processes_below(root);
	g_hash_table_foreach_remove(unregistered, is_not_awaited, GINT_TO_POINTER(root));
	guint all = g_hash_table_size(unregistered);
	gint64 deadline_us = g_get_monotonic_time() + (gint64)REGISTER_TIMEOUT_S * G_USEC_PER_SEC;
	for (;; g_usleep(RESCAN_PERIOD_US / 5)) {
		if (!drop_registered(unregistered, error))
			return false;
		g_hash_table_foreach_remove(unregistered, is_not_awaited, GINT_TO_POINTER(root));
		if (g_hash_table_size(unregistered) == 0 || signals_exit_request())
			return true;
		if (g_get_monotonic_time() > deadline_us)
			break;
	}
	g_autoptr(GList) pids = g_hash_table_get_keys(unregistered);
	g_autofree char *why = g_strdup_printf(
		"process %d can be traced, but does not answer LTTng's session daemon. If it is "
		"in a container or another user's, run cutide there as that user. It needs HOME or "
		"LTTNG_HOME set, and must not be stopped. If it was forked after CUDA had started, "
		"or without `cutide env`, it needs liblttng-ust-fork.so.1 in LD_PRELOAD",
		GPOINTER_TO_INT(pids->data));
	if (g_hash_table_size(unregistered) < all) {
		say("%s", why);
		return true;
	}
	return FAIL(error, "%s", why);
}

static void follow(const struct recording_options *options, struct recording *recording,
		   GHashTable *tracked)
{
	const char *session = recording->name;
	gint64 now_us = g_get_monotonic_time(), rescan_us = now_us + RESCAN_PERIOD_US;
	gint64 end_us = options->duration_ns ? now_us + options->duration_ns / 1000 : G_MAXINT64;
	for (; now_us < end_us && !signals_exit_request(); now_us = g_get_monotonic_time()) {
		if (!process_is_alive(options->pid)) {
			say("process %d has ended", options->pid);
			return;
		}
		if (now_us >= rescan_us) {
			if (!session_exists(session))
				return;
			session_track_tree(session, options->pid, tracked, NULL);
			recording_check_disk(recording);
			rescan_us = g_get_monotonic_time() + RESCAN_PERIOD_US;
		}
		g_usleep((gulong)MIN(POLL_US, end_us - now_us));
	}
}

GHashTable *attach_and_record(const struct recording_options *options, GArray *unsaved,
			      GError **error)
{
	signals_hold();
	g_autoptr(GHashTable) tracked = g_hash_table_new(NULL, NULL);
	struct recording *recording = recording_start(options, error);
	bool ok = recording && await_registration(options->pid, error) &&
		  session_track_tree(recording->name, options->pid, tracked, error);
	GHashTable *survivors = NULL;
	if (ok) {
		if (options->pid == getppid())
			delivery_await_start(tracked);
		recording_announce(recording);
		if (options->duration_ns)
			say("recording process %d for %s", options->pid,
			    duration_text(options->duration_ns).text);
		else
			say("recording process %d until it ends, or Ctrl-C", options->pid);
		follow(options, recording, tracked);
		/* Only a further signal cuts the waits short. */
		signals_discard();
		delivery_await(recording, tracked);
		survivors = processes_with_bridge(tracked);
	}
	if (recording)
		recording_end(recording, unsaved);
	signals_release();
	return survivors;
}
