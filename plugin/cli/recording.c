#include "plugin/cli/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#include "plugin/cli/calibration.h"
#include "plugin/cli/child.h"
#include "plugin/cli/daemon.h"
#include "plugin/cli/parts.h"
#include "plugin/cli/say.h"
#include "plugin/cli/session.h"

/* A process waits this long for the daemon, then runs untraced. A loaded host misses LTTng's 3 s.
 */
#define REGISTER_TIMEOUT_MS "30000"

/* Not 0, which stands for no run, and within the signed integers of LTTng's filters. */
static uint64_t new_run_id(void)
{
	return (uint64_t)g_random_int_range(1, INT32_MAX) << 32 | g_random_int();
}

static GStrv inject(GStrv environment, const char *variable, const char *part)
{
	g_autofree char *path = part_path(part);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return environment;
	const char *other = g_environ_getenv(environment, variable);
	if (other && *other && !g_str_equal(other, path))
		say("%s names one tool only, so %s is left out of this run", variable, other);
	return g_environ_setenv(environment, variable, path, TRUE);
}

/*
 * Nothing is preloaded. A child forked without exec keeps writing to the buffers it inherits, and
 * events carry their own process id, so liblttng-ust-fork would add only risk.
 */
static GStrv traced_environment(const struct session_options *session)
{
	g_autofree char *run = g_strdup_printf("%" PRIu64, session->run);
	GStrv environment = g_environ_setenv(g_get_environ(), "CUTIDE_RUN", run, TRUE);
	environment = inject(environment, "CUDA_INJECTION64_PATH", PART_BRIDGE);
	environment = inject(environment, "NVTX_INJECTION64_PATH", PART_NVTX);
	g_autofree char *calibration = calibration_folder();
	environment = g_environ_setenv(environment, "CUTIDE_CALIBRATION", calibration, TRUE);
	if (session->blocking)
		environment = g_environ_setenv(environment, "LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
	return environment;
}

static bool plan_buffers(const struct recording_options *options, struct buffer_plan *plan,
			 GError **error)
{
	struct buffer_room room;
	if (!buffers_measure_room(&room, error) ||
	    !buffers_plan(room, options->buffer_bytes, plan, error))
		return false;
	uint64_t bytes = buffers_bytes_per_cpu(*plan);
	if (bytes < BUFFERS_AMPLE_BYTES && !options->buffer_bytes && !options->blocking)
		say("there is room for only %" PRIu64
		    " KiB of buffers a CPU, so events may be lost; "
		    "use --blocking, or " BUFFERS_FIX,
		    bytes >> 10);
	return true;
}

static bool trace(const struct session_options *options, char *const *argv,
		  const struct held_signals *held, int *wait_status, GError **error)
{
	struct session *session = session_start(options, error);
	if (!session)
		return false;

	g_auto(GStrv) environment = traced_environment(options);
	*wait_status = child_run(argv, environment, held);

	g_autoptr(GError) trouble = NULL;
	if (!session_end(session, &trouble))
		say("the trace may be incomplete: %s", trouble->message);
	return true;
}

bool recording_run(const struct recording_options *options, char *const *argv, int *wait_status,
		   GError **error)
{
	g_autofree char *folder = realpath(options->folder, NULL);
	struct session_options session = {
		.folder = folder ? folder : options->folder,
		.run = new_run_id(),
		.blocking = options->blocking,
		.level = options->level,
	};
	bool started = false;
	if (!plan_buffers(options, &session.buffers, error) || !daemon_reach(&started, error))
		return false;
	if (started)
		say("started LTTng's session daemon, which stays for later recordings");

	g_setenv("LTTNG_UST_REGISTER_TIMEOUT", REGISTER_TIMEOUT_MS, FALSE);
	struct held_signals held;
	child_hold_signals(&held);
	bool ok = trace(&session, argv, &held, wait_status, error);
	child_release_signals(&held);
	return ok;
}
