#include "plugin/cli/session/watchdog.h"

#include <errno.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"

bool guard_post(struct guard *guard, void (*clean_up)(void *data), void *data, int kept,
		GError **error)
{
	int lifeline = -1;
	pid_t pid = child_fork_connected(&lifeline, error);
	if (pid == 0) {
		child_detach(lifeline, kept);
		char byte;
		while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
			;
		clean_up(data);
		_exit(0);
	}
	if (pid > 0)
		*guard = (struct guard){ pid, lifeline };
	return pid > 0;
}

void guard_dismiss(struct guard *guard)
{
	if (!guard->pid)
		return;
	child_kill(guard->pid);
	close(guard->lifeline);
	*guard = (struct guard){ 0 };
}
