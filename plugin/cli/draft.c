#include "plugin/cli/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/error.h"
#include "plugin/cli/folders.h"
#include "plugin/cli/say.h"
#include "plugin/cli/scratch.h"

#define WAIT_MS 1000

static bool cannot_write(const char *output, const char *cause, GError **error)
{
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "cannot write %s: %s", output, cause);
	return false;
}

/* Returns its wait status. A signal for us ends it, and stays pending. */
static int await_writer(pid_t writer, const struct scratch *scratch)
{
	int status = 0;
	while (waitpid(writer, &status, WNOHANG) == 0) {
		if (!scratch_wait(scratch, WAIT_MS)) {
			kill(writer, SIGKILL);
			waitpid(writer, &status, 0);
			break;
		}
	}
	return status;
}

static bool publish(const char *draft, const char *output, int status, GError **error)
{
	if (WIFSIGNALED(status))
		return cannot_write(
			output,
			WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGABRT
				? "Babeltrace2 crashed, as it does when the disk is full"
				: g_strsignal(WTERMSIG(status)),
			error);
	if (WEXITSTATUS(status) != EXIT_SUCCESS)
		return false;
	g_autoptr(GPtrArray) traces = folders_with(draft, "metadata");
	return rename(traces->len == 1 ? traces->pdata[0] : draft, output) == 0 ||
	       cannot_write(output, g_strerror(errno), error);
}

bool draft_write(const char *output, draft_writer *write, const void *data, GError **error)
{
	struct scratch scratch;
	scratch_open(&scratch);
	g_autofree char *draft = g_strconcat(output, ".partial-XXXXXX", NULL);
	scratch.path = g_strdup(g_mkdtemp_full(draft, 0777));
	pid_t writer = scratch.path ? fork() : -1;
	if (writer == 0) {
		GError *failure = NULL;
		scratch_leave(&scratch);
		/* It has no use for standard output, and progress shows only if that is no
		 * terminal. */
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
		if (null >= 0)
			dup2(null, STDOUT_FILENO);
		if (write(draft, data, &failure))
			exit(EXIT_SUCCESS);
		say("%s", failure->message);
		g_error_free(failure);
		exit(EXIT_FAILURE);
	}
	bool done = writer < 0 ? cannot_write(output, g_strerror(errno), error)
			       : publish(draft, output, await_writer(writer, &scratch), error);
	scratch_close(&scratch);
	return done;
}
