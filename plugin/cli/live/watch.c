#include "plugin/cli/live/watch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "plugin/cli/base/deadline.h"
#include "plugin/cli/base/folders.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/live/viewer.h"
#include "plugin/cli/session/daemon.h"
#include "plugin/cli/session/environment.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/program.h"
#include "plugin/cli/session/relay.h"
#include "plugin/cli/session/session.h"
#include "plugin/cli/session/watchdog.h"

#define POLL_US 20000
#define DRAIN_TIMEOUT_S 30
#define RESCAN_PERIOD_US 500000

struct watch {
	const struct watch_options *options;
	uint64_t run;
	char session[48];
	char *folder; /* the relay's */
	struct relay relay;
	struct watchdog watchdog;
	struct viewer viewer;
	GHashTable *tracked; /* pids */
	bool has_program, program_is_alive;
	struct program program;
};

static void remove_relay(struct watch *watch)
{
	relay_stop(&watch->relay);
	if (watch->folder)
		folder_remove(watch->folder);
}

static void clean_up_as_watchdog(void *data)
{
	struct watch *watch = data;
	session_destroy(watch->session, NULL);
	remove_relay(watch);
}

static bool start_relay(struct watch *watch, GError **error)
{
	g_autofree char *folder = g_dir_make_tmp("cutide-top-XXXXXX", error);
	if (!folder) {
		g_prefix_error(error, "set TMPDIR to a folder for the relay daemon: ");
		return false;
	}
	watch->folder = g_canonicalize_filename(folder, NULL);
	return relay_start(&watch->relay, watch->folder, error) &&
	       watchdog_start(&watch->watchdog, clean_up_as_watchdog, watch, -1, error);
}

static bool start_view(struct watch *watch, GError **error)
{
	const struct watch_options *options = watch->options;
	struct session_options session = {
		.kind = SESSION_LIVE,
		.url = watch->relay.url,
		.channel = { options->channel, .run = watch->has_program ? watch->run : 0,
			     .view_only = true },
		.tracks_pids = options->pid != 0,
	};
	if (!channel_plan(&session.channel, 1, error) || !start_relay(watch, error) ||
	    !session_create(watch->session, &session, error) ||
	    !session_start(watch->session, &session, error))
		return false;
	g_autofree char *url =
		g_strdup_printf("net://127.0.0.1:%u/host/%s/%s", watch->relay.live_port,
				g_get_host_name(), watch->session);
	return viewer_attach(&watch->viewer, url, error);
}

static bool start_program(struct watch *watch, char *const *argv)
{
	environment_extend_register_timeout();
	g_auto(GStrv) environment = environment_for_run(watch->run, watch->options->duty_cycle);
	return program_start(&watch->program, argv, environment);
}

/* Waits a moment. False once there is nothing more to watch. */
static bool goes_on(struct watch *watch)
{
	if (watch->has_program) {
		watch->program_is_alive =
			!program_wait(&watch->program, g_get_monotonic_time() + POLL_US);
		return watch->program_is_alive;
	}
	g_usleep(POLL_US);
	pid_t pid = watch->options->pid;
	return !signals_exit_request() && (!pid || process_is_alive(pid));
}

static void follow(struct watch *watch, char *const *program)
{
	const struct watch_options *options = watch->options;
	if (watch->has_program && !start_program(watch, program))
		return;
	if (!watch->has_program && !options->pid)
		say("watching your processes that were started under `cutide env`");
	gint64 now_us = g_get_monotonic_time(), rescan_us = now_us;
	gint64 end_us = options->duration_ns ? now_us + options->duration_ns / 1000 : G_MAXINT64;
	do {
		if (options->pid && now_us >= rescan_us) {
			session_track_tree(watch->session, options->pid, watch->tracked, NULL);
			rescan_us = now_us + RESCAN_PERIOD_US;
		}
		now_us = g_get_monotonic_time();
	} while (goes_on(watch) && now_us < end_us && !viewer_has_ended(&watch->viewer));
}

/* Lets the viewer read what is left. If it is stuck, it fails once its relay has gone. */
static int await_viewer(struct watch *watch)
{
	viewer_hang_up(&watch->viewer);
	struct deadline deadline = deadline_in(DRAIN_TIMEOUT_S);
	while (!viewer_has_ended(&watch->viewer) && deadline_sleep(&deadline))
		;
	remove_relay(watch);
	return viewer_await(&watch->viewer);
}

bool watch_live(const struct watch_options *options, char *const *program, const bt_value *params,
		int *wait_status, GError **error)
{
	bool started = false;
	if (!daemon_reach(options->pid ? HOME_AS_SET : HOME_USUAL, &started, error))
		return false;
	if (started)
		say("started LTTng's session daemon, which stays for later recordings");
	g_autoptr(GHashTable) tracked = g_hash_table_new(NULL, NULL);
	struct watch watch = { options,
			       (uint64_t)g_random_int_range(1, INT32_MAX) << 32 | g_random_int(),
			       .tracked = tracked, .has_program = program[0] != NULL };
	g_snprintf(watch.session, sizeof(watch.session), "cutide-top-%" PRIu64, watch.run);

	signals_hold();
	bool forked = viewer_fork(&watch.viewer, params, error);
	bool ok = forked && start_view(&watch, error);
	if (ok)
		follow(&watch, program);
	if (!watch.program_is_alive)
		signals_discard();
	bool cut_off = ok && !session_exists(watch.session);
	session_destroy(watch.session, NULL);
	if (cut_off)
		say("LTTng's session daemon died or is stuck, or the session was destroyed");
	int view_status = forked ? await_viewer(&watch) : 0;
	if (child_signal(view_status) != SIGPIPE)
		view_status = W_EXITCODE(view_status || cut_off ? EXIT_FAILURE : EXIT_SUCCESS, 0);
	watchdog_stop(&watch.watchdog);
	g_free(watch.folder);

	if (watch.program_is_alive) {
		say("the program runs on untraced");
		program_wait(&watch.program, G_MAXINT64);
	}
	signals_release();
	*wait_status = watch.has_program ? watch.program.wait_status : view_status;
	return ok;
}
