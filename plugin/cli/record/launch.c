#include "plugin/cli/record/launch.h"

#include <inttypes.h>
#include <unistd.h>

#include "analysis/base/units.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/record/delivery.h"
#include "plugin/cli/session/environment.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/program.h"

/* A process waits so long for the daemon, then runs untraced. A loaded host misses LTTng's 3 s. */
#define REGISTER_TIMEOUT_MS "30000"

static GStrv traced_environment(const struct recording_options *options, uint64_t run)
{
	g_autofree char *number = g_strdup_printf("%" PRIu64, run);
	GStrv environment = g_environ_setenv(g_get_environ(), "CUTIDE_RUN", number, TRUE);
	g_auto(GStrv) settings = environment_settings(options->duty_cycle);
	for (char **setting = settings; *setting; setting++) {
		g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
		environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
	}
	if (options->channel.blocking)
		environment = g_environ_setenv(environment, "LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
	return environment;
}

/* False if the recording's time is up first. */
static bool await_program(struct program *program, struct recording *recording, int64_t duration_ns)
{
	gint64 now_us = g_get_monotonic_time();
	gint64 end_us = duration_ns ? now_us + duration_ns / 1000 : G_MAXINT64;
	for (; now_us < end_us; now_us = g_get_monotonic_time()) {
		if (program_wait(program, MIN(end_us, now_us + G_USEC_PER_SEC)))
			return true;
		recording_watch(recording);
	}
	g_autoptr(GHashTable) family = processes_below(program->pid);
	delivery_await(recording, family);
	return program_wait(program, 0);
}

/* NULL unless the trace may lack their starts. A traced process need not be below the program. */
static GHashTable *find_survivors(const struct recording_options *options, GStrv environment)
{
	if (options->kind != SESSION_SNAPSHOT &&
	    !g_environ_getenv(environment, "CUTIDE_DUTY_CYCLE"))
		return NULL;
	g_autoptr(GHashTable) all = processes_below(0);
	return processes_with_bridge(all);
}

/* So that signals still reach the program meanwhile. */
static pid_t conclude_aside(launch_conclusion *conclude, const struct recording_options *options,
			    const struct outcome *outcome)
{
	pid_t pid = conclude ? child_fork(0, NULL) : -1;
	if (pid != 0)
		return pid;
	signals_release();
	conclude(options, outcome);
	_exit(0);
}

bool launch_run(const struct recording_options *options, char *const *argv,
		launch_conclusion *conclude, int *wait_status, GError **error)
{
	g_setenv("LTTNG_UST_REGISTER_TIMEOUT", REGISTER_TIMEOUT_MS, FALSE);
	signals_hold();
	struct recording *recording = recording_start(options, error);
	if (!recording) {
		signals_release();
		return false;
	}
	outcome_announce(options, recording);

	g_auto(GStrv) environment = traced_environment(options, recording_run(recording));
	struct program program;
	struct outcome outcome = { .program = argv[0] };
	outcome.ended = !program_start(&program, argv, environment) ||
			await_program(&program, recording, options->duration_ns);
	g_autoptr(GHashTable) survivors =
		options->rank ? NULL : find_survivors(options, environment);
	outcome.survivors = survivors;
	outcome.pid = program.pid;
	outcome.wait_status = program.wait_status;
	outcome_note(options, &outcome, recording_notes(recording));
	recording_end(recording);

	pid_t aside = -1;
	if (!outcome.ended) {
		if (!options->rank)
			say("recorded for %s; the program runs on untraced",
			    duration_text(options->duration_ns).text);
		aside = conclude_aside(conclude, options, &outcome);
		program_wait(&program, G_MAXINT64);
	}
	signals_release();
	if (aside > 0)
		child_wait(aside);
	else if (conclude)
		conclude(options, &outcome);
	*wait_status = program.wait_status;
	return true;
}
