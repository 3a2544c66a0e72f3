#include "plugin/cli/split/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#include "plugin/cli/endings.h"
#include "analysis/error.h"

#define OPEN_FOLDERS 16

void scratch_open(struct scratch *scratch)
{
	static const int endings[] = { ENDING_SIGNALS };
	*scratch = (struct scratch){ NULL };
	sigemptyset(&scratch->awaited);
	sigaddset(&scratch->awaited, SIGCHLD);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		struct sigaction action;
		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&scratch->awaited, endings[i]);
	}
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &scratch->awaited, &scratch->before);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	remove(path);
	return 0;
}

bool scratch_withdraw(struct scratch *scratch, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s-%08x", scratch->path, g_random_int());
	if (rename(scratch->path, path) != 0) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "cannot rename %s: %s",
			    scratch->path, g_strerror(errno));
		return false;
	}
	g_free(scratch->path);
	scratch->path = g_steal_pointer(&path);
	return true;
}

void scratch_close(struct scratch *scratch)
{
	if (scratch->path) {
		scratch_withdraw(scratch, NULL);
		nftw(scratch->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	}
	g_clear_pointer(&scratch->path, g_free);
	scratch_leave(scratch);
}

bool scratch_wait(const struct scratch *scratch, int milliseconds)
{
	struct timespec timeout = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	int number = sigtimedwait(&scratch->awaited, NULL, &timeout);
	if (number <= 0 || number == SIGCHLD)
		return true;
	raise(number);
	return false;
}

void scratch_leave(const struct scratch *scratch)
{
	sigprocmask(SIG_SETMASK, &scratch->before, NULL);
}
