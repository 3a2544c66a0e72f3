#include "plugin/cli/session/watchdog.h"

#include <errno.h>
#include <unistd.h>

#include "plugin/cli/base/child.h"

bool watchdog_start(struct watchdog *watchdog, void (*clean_up)(void *data), void *data, int kept,
		    GError **error)
{
	int socket = -1;
	pid_t pid = child_fork_connected(0, &socket, error);
	if (pid == 0) {
		child_detach(socket, kept);
		char byte;
		while (read(socket, &byte, 1) < 0 && errno == EINTR)
			;
		clean_up(data);
		_exit(0);
	}
	if (pid > 0)
		*watchdog = (struct watchdog){ pid, socket };
	return pid > 0;
}

void watchdog_stop(struct watchdog *watchdog)
{
	if (!watchdog->pid)
		return;
	child_kill(watchdog->pid);
	close(watchdog->socket);
	*watchdog = (struct watchdog){ 0 };
}
