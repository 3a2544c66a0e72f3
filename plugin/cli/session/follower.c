#include "plugin/cli/session/follower.h"

#include <unistd.h>

#include "plugin/cli/base/child.h"
#include "plugin/cli/session/control.h"
#include "plugin/cli/session/request.h"

#define POLL_US 100000

static G_NORETURN void follow(const char *name, const struct session_state *first,
			      const char *leader)
{
	child_detach(-1, -1);
	(void)!chdir("/");
	request_wait_for_ever();
	bool running = first->running;
	struct session_state now;
	while (session_find(leader, &now, NULL) && now.created == first->created &&
	       session_exists(name)) {
		if (now.running != running)
			now.running ? lttng_start_tracing(name) : lttng_stop_tracing_no_wait(name);
		running = now.running;
		g_usleep(POLL_US);
	}
	session_destroy(name, NULL);
	_exit(0);
}

bool follower_start(const char *name, const struct session_options *options, const char *leader,
		    GError **error)
{
	struct session_state state = { 0 };
	session_find(leader, &state, NULL);
	if (session_create(name, options, error) &&
	    (!state.running || session_start(name, options, error))) {
		pid_t pid = child_fork(0, error);
		if (pid == 0)
			follow(name, &state, leader);
		if (pid > 0)
			return true;
	}
	session_destroy(name, NULL);
	return false;
}
