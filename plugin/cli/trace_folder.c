#include "plugin/cli/trace_folder.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/error.h"

/* LTTng writes user-space traces here. Making it is the step that only one process can take. */
#define CLAIM "ust"

/* Returns 0 or an errno, which is EEXIST if the folder is in use. */
static int claim(const char *folder)
{
	if (g_mkdir_with_parents(folder, 0777) != 0)
		return g_file_test(folder, G_FILE_TEST_EXISTS) ? EEXIST : errno;
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	if (!dir)
		return EACCES;
	if (g_dir_read_name(dir))
		return EEXIST;
	g_autofree char *inside = g_build_filename(folder, CLAIM, NULL);
	return mkdir(inside, 0777) == 0 ? 0 : errno;
}

static char *default_name(const char *program)
{
	g_autofree char *name = g_path_get_basename(program);
	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
	return g_strdup_printf("cutide-%.64s-%s", name, stamp);
}

char *trace_folder_claim(const char *wanted, const char *program, GError **error)
{
	g_autofree char *stem = wanted ? g_strdup(wanted) : default_name(program);
	g_autofree char *folder = g_strdup(stem);
	int cause = claim(folder);
	for (unsigned number = 2; cause == EEXIST && !wanted; number++) {
		g_free(folder);
		folder = g_strdup_printf("%s-%u", stem, number);
		cause = claim(folder);
	}
	if (!cause)
		return g_steal_pointer(&folder);

	if (cause == EEXIST)
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "%s exists and is not an empty folder; cutide overwrites nothing, so "
			    "remove it or give -o another path",
			    folder);
	else
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "cannot make the folder %s: %s; give -o a path that you can write to",
			    folder, g_strerror(cause));
	return NULL;
}

void trace_folder_drop_if_empty(const char *folder)
{
	g_autofree char *inside = g_build_filename(folder, CLAIM, NULL);
	if (rmdir(inside) == 0)
		rmdir(folder);
}
