#include "plugin/cli/scratch.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/base/error.h"
#include "plugin/cli/endings.h"
#include "plugin/cli/folders.h"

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
		folder_remove(scratch->path);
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
