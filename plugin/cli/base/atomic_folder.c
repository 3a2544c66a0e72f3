#include "plugin/cli/base/atomic_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"
#include "plugin/cli/base/folders.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/scratch.h"

#define WAIT_MS 1000

static bool cannot_write(const char *output, const char *cause, GError **error)
{
	return FAIL(error, "cannot write %s: %s", output, cause);
}

/* Returns the writer's wait status. A termination signal kills the writer, and stays pending. */
static int await_writer(pid_t writer)
{
	int status = 0;
	while (!child_has_ended(writer, &status))
		if (!signals_sleep(WAIT_MS))
			return child_kill(writer);
	return status;
}

static bool publish(const char *partial, const char *output, int status, GError **error)
{
	if (child_signal(status) == SIGSEGV || child_signal(status) == SIGABRT)
		return cannot_write(output, "Babeltrace2 crashed, as it does when the disk is full",
				    error);
	if (child_signal(status))
		return cannot_write(output, child_signal_text(status), error);
	if (status != 0)
		return false;
	g_autoptr(GPtrArray) traces = folders_with(partial, "metadata");
	return rename(traces->len == 1 ? traces->pdata[0] : partial, output) == 0 ||
	       cannot_write(output, g_strerror(errno), error);
}

bool atomic_folder_write(const char *output, folder_writer *write, const void *data, GError **error)
{
	struct scratch scratch;
	scratch_open(&scratch);
	g_autofree char *partial = g_strconcat(output, ".partial-XXXXXX", NULL);
	scratch.path = g_strdup(g_mkdtemp_full(partial, 0777));
	pid_t writer = scratch.path ? child_fork(CHILD_RESTORES_SIGNALS, NULL) : -1;
	if (writer == 0) {
		GError *failure = NULL;
		/* Progress is shown only if standard output, unused here, is no terminal. */
		int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
		if (null >= 0)
			dup2(null, STDOUT_FILENO);
		if (write(partial, data, &failure))
			exit(EXIT_SUCCESS);
		say("%s", failure->message);
		g_error_free(failure);
		exit(EXIT_FAILURE);
	}
	bool done = writer < 0 ? cannot_write(output, g_strerror(errno), error)
			       : publish(partial, output, await_writer(writer), error);
	scratch_close(&scratch);
	return done;
}
