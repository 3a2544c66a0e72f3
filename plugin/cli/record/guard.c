#include "plugin/cli/record/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/error.h"

void guard_detach(int first, int second)
{
	setsid();
	int highest = MAX(MAX(first, second), STDERR_FILENO);
	closefrom(highest + 1);
	for (int number = 0; number <= highest; number++) {
		if (number == first || number == second)
			continue;
		close(number);
		/* It gets the lowest free number, which is this one. */
		if (number <= STDERR_FILENO)
			open("/dev/null", O_RDWR);
	}
}

bool guard_post(struct guard *guard, void (*clean_up)(void *data), void *data, int kept,
		GError **error)
{
	int ends[2] = { -1, -1 };
	pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (pid == 0) {
		guard_detach(ends[0], kept);
		char byte;
		while (read(ends[0], &byte, 1) < 0 && errno == EINTR)
			;
		clean_up(data);
		_exit(0);
	}
	if (pid < 0) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED, "cannot start a process: %s",
			    g_strerror(errno));
		close(ends[1]);
	} else {
		*guard = (struct guard){ pid, ends[1] };
	}
	close(ends[0]);
	return pid > 0;
}

void guard_dismiss(struct guard *guard)
{
	if (!guard->pid)
		return;
	kill(guard->pid, SIGKILL);
	waitpid(guard->pid, NULL, 0);
	close(guard->lifeline);
	*guard = (struct guard){ 0 };
}
