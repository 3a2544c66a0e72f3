#include "plugin/cli/base/scratch.h"

#include <errno.h>
#include <stdio.h>

#include "plugin/cli/base/folders.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/signals.h"

void scratch_open(struct scratch *scratch)
{
	*scratch = (struct scratch){ NULL };
	signals_defer();
}

bool scratch_rename(struct scratch *scratch, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s-%08x", scratch->path, g_random_int());
	if (rename(scratch->path, path) != 0)
		return FAIL(error, "cannot rename %s: %s", scratch->path, g_strerror(errno));
	g_free(scratch->path);
	scratch->path = g_steal_pointer(&path);
	return true;
}

void scratch_close(struct scratch *scratch)
{
	if (scratch->path) {
		scratch_rename(scratch, NULL);
		folder_remove(scratch->path);
	}
	g_clear_pointer(&scratch->path, g_free);
	signals_restore();
}
