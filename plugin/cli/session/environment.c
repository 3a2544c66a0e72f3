#include "plugin/cli/session/environment.h"

#include "plugin/cli/base/install_paths.h"
#include "plugin/cli/base/say.h"

char *calibration_folder(void)
{
	const char *folder = g_getenv("CUTIDE_CALIBRATION");
	if (folder && *folder)
		return g_canonicalize_filename(folder, NULL);
	return g_build_filename(g_get_user_cache_dir(), "cutide", "calibration", NULL);
}

static GStrv inject(GStrv settings, const char *variable, const char *part)
{
	g_autofree char *path = part_path(part);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return settings;
	const char *other = g_getenv(variable);
	if (other && *other && !g_str_equal(other, path))
		say("%s names one tool only, so %s is left out of this run", variable, other);
	return g_environ_setenv(settings, variable, path, TRUE);
}

/*
 * Nothing is preloaded. A child forked without exec keeps writing to the buffers it inherits, and
 * events carry their own process id, so liblttng-ust-fork would add only risk.
 */
GStrv environment_settings(const char *duty_cycle)
{
	GStrv settings = inject(NULL, "CUDA_INJECTION64_PATH", PART_BRIDGE);
	settings = inject(settings, "NVTX_INJECTION64_PATH", PART_NVTX);
	g_autofree char *calibration = calibration_folder();
	settings = g_environ_setenv(settings, "CUTIDE_CALIBRATION", calibration, TRUE);
	if (duty_cycle)
		settings = g_environ_setenv(settings, "CUTIDE_DUTY_CYCLE", duty_cycle, TRUE);
	return settings;
}
