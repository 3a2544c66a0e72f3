#include "plugin/cli/session/environment.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/session/daemon.h"

char *calibration_folder(void)
{
	const char *folder = g_getenv("CUTIDE_CALIBRATION");
	if (folder && *folder)
		return g_canonicalize_filename(folder, NULL);
	return g_build_filename(g_get_user_cache_dir(), "cutide", "calibration", NULL);
}

static GStrv inject(GStrv environment, const char *variable, const char *file)
{
	g_autofree char *path = install_path(file);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return environment;
	const char *other = g_getenv(variable);
	if (other && *other && !g_str_equal(other, path))
		say("%s names one tool only, so %s is left out of this run", variable, other);
	return g_environ_setenv(environment, variable, path, TRUE);
}

/* Adds an item to the end of a variable's list, unless it is there. */
static GStrv append(GStrv environment, const char *variable, const char *item)
{
	const char *list = g_environ_getenv(environment, variable) ?: g_getenv(variable) ?: "";
	g_auto(GStrv) items = g_strsplit_set(list, ": ", 0);
	g_autofree char *value = g_strv_contains((const char *const *)items, item)
					 ? g_strdup(list)
					 : g_strconcat(list, *list ? ":" : "", item, NULL);
	return g_environ_setenv(environment, variable, value, TRUE);
}

/*
 * liblttng-ust-fork is not preloaded: a child forked without exec keeps writing to the buffers it
 * inherits, and events carry their own process id.
 */
static GStrv preload(GStrv environment)
{
	g_autofree char *path = install_path(INSTALL_PRELOAD);
	/* LD_PRELOAD has no quoting. The library then comes with the bridge. */
	if (!g_file_test(path, G_FILE_TEST_EXISTS) || strpbrk(path, ": $"))
		return environment;
	/* See tracepoints/preload/sanitizer.c. */
	environment = append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
	g_autofree char *gate = install_path(INSTALL_GATE);
	environment = append(environment, "LD_PRELOAD", path);
	return g_file_test(gate, G_FILE_TEST_EXISTS) ? append(environment, "LD_PRELOAD", gate)
						     : environment;
}

GStrv environment_add_tracer(GStrv environment, const char *duty_cycle)
{
	environment = preload(environment);
	/* LTTng-UST would else look for a user's daemon in HOME, which a child may change or lack.
	 */
	if (getuid() != 0 || g_getenv("LTTNG_HOME"))
		environment = g_environ_setenv(environment, "LTTNG_HOME", daemon_home(), TRUE);
	environment = inject(environment, "CUDA_INJECTION64_PATH", INSTALL_BRIDGE);
	environment = inject(environment, "NVTX_INJECTION64_PATH", INSTALL_NVTX);
	g_autofree char *calibration = calibration_folder();
	environment = g_environ_setenv(environment, "CUTIDE_CALIBRATION", calibration, TRUE);
	if (duty_cycle)
		environment = g_environ_setenv(environment, "CUTIDE_DUTY_CYCLE", duty_cycle, TRUE);
	return environment;
}

GStrv environment_for_run(uint64_t run, const char *duty_cycle)
{
	g_autofree char *number = g_strdup_printf("%" PRIu64, run);
	return environment_add_tracer(g_environ_setenv(g_get_environ(), "CUTIDE_RUN", number, TRUE),
				      duty_cycle);
}

void environment_extend_register_timeout(void)
{
	g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "30000", FALSE);
}
