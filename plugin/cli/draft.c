#include "plugin/cli/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/error.h"
#include "plugin/cli/endings.h"
#include "plugin/cli/say.h"

#define OPEN_FOLDERS 16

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

static bool cannot_write(const char *output, const char *cause, GError **error)
{
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "cannot write %s: %s", output, cause);
	return false;
}

static sigset_t awaited_signals(void)
{
	static const int endings[] = { ENDING_SIGNALS };
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		struct sigaction action;
		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&set, endings[i]);
	}
	return set;
}

/* Returns its wait status. A signal for us ends it, and stays pending. */
static int await_writer(pid_t writer, const sigset_t *awaited)
{
	int status = 0;
	while (waitpid(writer, &status, WNOHANG) == 0) {
		int number = sigwaitinfo(awaited, NULL);
		if (number > 0 && number != SIGCHLD) {
			kill(writer, SIGKILL);
			waitpid(writer, &status, 0);
			raise(number);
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
			WTERMSIG(status) == SIGSEGV
				? "Babeltrace2 crashed, as it does when the disk is full"
				: g_strsignal(WTERMSIG(status)),
			error);
	if (WEXITSTATUS(status) != EXIT_SUCCESS)
		return false;
	g_autoptr(GPtrArray) traces = folders_with(draft, "metadata");
	return rename(traces->len == 1 ? traces->pdata[0] : draft, output) == 0 ||
	       cannot_write(output, g_strerror(errno), error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

void folder_remove(const char *folder)
{
	nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool draft_write(const char *output, draft_writer *write, const void *data, GError **error)
{
	g_autofree char *draft = g_strconcat(output, ".partial-XXXXXX", NULL);
	if (!g_mkdtemp_full(draft, 0777))
		return cannot_write(output, g_strerror(errno), error);

	sigset_t awaited = awaited_signals(), before;
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &before);
	pid_t writer = fork();
	if (writer == 0) {
		GError *failure = NULL;
		sigprocmask(SIG_SETMASK, &before, NULL);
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
			       : publish(draft, output, await_writer(writer, &awaited), error);
	folder_remove(draft);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return done;
}
