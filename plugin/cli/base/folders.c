#include "plugin/cli/base/folders.h"

#include <ftw.h>
#include <stdio.h>

#define OPEN_FOLDERS 16

bool same_file(const char *path, const char *other)
{
	struct stat a, b;
	return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

GPtrArray *folders_with(const char *root, const char *file)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(folders, g_strdup(root));
	for (guint i = 0; i < folders->len; i++) {
		const char *path = folders->pdata[i];
		g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
		for (const char *name; folder && (name = g_dir_read_name(folder));) {
			g_autofree char *child = g_build_filename(path, name, NULL);
			if (g_file_test(child, G_FILE_TEST_IS_DIR))
				g_ptr_array_add(folders, g_steal_pointer(&child));
			else if (g_str_equal(name, file))
				g_ptr_array_add(found, g_strdup(path));
		}
	}
	return found;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	remove(path);
	return 0;
}

void folder_remove(const char *folder)
{
	nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
