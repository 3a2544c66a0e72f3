#include "plugin/cli/record/launch.h"

#include <unistd.h>

#include "analysis/base/units.h"
#include "plugin/cli/base/job_registry.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/record/delivery.h"
#include "plugin/cli/session/environment.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/program.h"

/* False if the recording's time is up first. */
static bool await_program(struct program *program, struct recording *recording,
			  struct census *census)
{
	int64_t duration_ns = recording->options->duration_ns;
	gint64 now_us = g_get_monotonic_time();
	gint64 end_us = duration_ns ? now_us + duration_ns / 1000 : G_MAXINT64;
	for (; now_us < end_us; now_us = g_get_monotonic_time()) {
		if (program_wait(program, MIN(end_us, now_us + CENSUS_PERIOD_US)))
			return true;
		recording_check_disk(recording);
		census_update(census, program->pid);
	}
	g_autoptr(GHashTable) tree = processes_below(program->pid);
	delivery_await(recording, tree);
	return program_wait(program, 0);
}

/*
 * The traced processes that are still running; NULL if the trace can tell that itself, or no report
 * follows. It searches the whole host, since they need not be descendants of the program.
 */
static GHashTable *find_survivors(const struct recording_options *options)
{
	if (options->rank || !recording_is_excerpt(options))
		return NULL;
	g_autoptr(GHashTable) all = processes_below(0);
	return processes_with_bridge(all);
}

static enum rank_outcome outcome_of_rank(const struct run_end *end)
{
	if (census_recorded(end->census)->len > 0)
		return RANK_TRACED;
	if (census_has_untraced(end->census) || (end->ended && end->wait_status != 0))
		return RANK_UNTRACED;
	return end->ended ? RANK_WITHOUT_GPU : RANK_TRACED;
}

/* A child concludes, so that this process can go on forwarding signals to the program. */
static pid_t conclude_in_child(launch_callback *conclude, const struct recording_options *options,
			       const struct run_end *end)
{
	pid_t pid = conclude ? child_fork(0, NULL) : -1;
	if (pid != 0)
		return pid;
	signals_release();
	conclude(options, end);
	_exit(0);
}

bool launch_and_record(const struct recording_options *options, char *const *argv,
		       launch_callback *conclude, int *wait_status, GError **error)
{
	environment_extend_register_timeout();
	signals_hold();
	struct recording *recording = recording_start(options, error);
	if (!recording) {
		signals_release();
		return false;
	}
	recording_announce(recording);

	g_auto(GStrv) environment = environment_for_run(recording->run, options->duty_cycle);
	if (options->channel.blocking)
		environment = g_environ_setenv(environment, "LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
	g_autoptr(Census) census = census_open(&environment);
	g_autoptr(GArray) unsaved = notes_new();
	struct program program;
	struct run_end end = { argv[0], .census = census, .unsaved = unsaved };
	end.ended = !program_start(&program, argv, environment) ||
		    await_program(&program, recording, census);
	/* The signals so far were the program's. Only a further one cuts the waits short. */
	if (end.ended)
		signals_discard();
	/* A rank's children are traced for as long as any rank runs. */
	if (end.ended && !options->rank)
		census_note_survivors(census, program.pid, recording->notes);
	census_close(census, program.pid, recording->notes);
	g_autoptr(GHashTable) survivors = find_survivors(options);
	end.survivors = survivors;
	end.pid = program.pid;
	end.wait_status = program.wait_status;
	conclusion_add_note(options, &end, recording->notes);
	if (options->rank && options->folder)
		job_registry_set_outcome(options->folder, options->rank, outcome_of_rank(&end));
	end.unwritten = !recording_end(recording, unsaved);

	pid_t concluder = -1;
	if (!end.ended) {
		if (!options->rank)
			say("recorded for %s; the program runs on untraced",
			    duration_text(options->duration_ns).text);
		concluder = conclude_in_child(conclude, options, &end);
		program_wait(&program, G_MAXINT64);
	}
	signals_release();
	if (concluder > 0)
		child_wait(concluder);
	else if (conclude)
		conclude(options, &end);
	*wait_status = program.wait_status;
	return true;
}
