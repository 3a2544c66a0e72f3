#include "plugin/cli/base/install_paths.h"

#include <dlfcn.h>
#include <glib.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"

static char *from_program(const char *folder, const char *name)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	if (!program)
		program = g_find_program_in_path("cutide");
	g_autofree char *bin = g_path_get_dirname(program ? program : ".");
	g_autofree char *path = g_build_filename(bin, folder, name, NULL);
	return g_canonicalize_filename(path, NULL);
}

char *install_path(const char *file)
{
	return from_program(BIN_TO_LIB, file);
}

char *install_data_path(const char *name)
{
	return from_program(BIN_TO_DATA "/cutide", name);
}

bool install_load_in_child(const char *file)
{
	g_autofree char *path = install_path(file);
	pid_t child = child_fork(CHILD_DIES_WITH_PARENT, NULL);
	if (child == 0) {
		/* It records nothing, so it need not wait for a daemon. */
		g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "0", TRUE);
		_exit(dlopen(path, RTLD_NOW) ? 0 : 1);
	}
	return child > 0 && child_wait(child) == 0;
}
