#include "plugin/cli/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/lttng.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "analysis/error.h"

#define ROOT_RUN_FOLDER "/var/run/lttng"
#define LONGEST_SOCKET "/sessiond-notification"
#define MOST_FILES 65536

static char *run_folder(void)
{
	if (getuid() == 0)
		return g_strdup(ROOT_RUN_FOLDER);
	const char *home = g_getenv("LTTNG_HOME");
	return g_strconcat(home ? home : g_get_home_dir(), "/.lttng", NULL);
}

/* The daemon closes every possible descriptor in turn, and containers may allow a billion. */
static void limit_files(void *unused)
{
	(void)unused;
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = MIN(limit.rlim_max, MOST_FILES);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* Returns once the daemon is ready. It has its own session, and none of our descriptors. */
static bool spawn(GError **error)
{
	const char *program = g_getenv("LTTNG_SESSIOND_PATH");
	const char *argv[] = { program ? program : "lttng-sessiond", "--daemonize", NULL };
	int status = 0;
	g_autoptr(GError) cause = NULL;
	if (!g_spawn_sync(NULL, (char **)argv, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
				  G_SPAWN_STDERR_TO_DEV_NULL,
			  limit_files, NULL, NULL, NULL, &status, &cause)) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "cannot start LTTng's session daemon: %s. Install it:\n"
			    "  sudo apt-get install lttng-tools",
			    cause->message);
		return false;
	}
	if (lttng_session_daemon_alive() == 1)
		return true;
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
		    "LTTng's session daemon did not start. To see why, run:\n  %s", argv[0]);
	return false;
}

static bool reach_in_home(bool *started, GError **error)
{
	g_autofree char *folder = run_folder();
	bool fits = strlen(folder) + sizeof(LONGEST_SOCKET) <=
		    sizeof(((struct sockaddr_un *)NULL)->sun_path);
	if (fits)
		mkdir(folder, 0770);

	/* A daemon answers before it is ready, so recordings that start together take turns. */
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);

	bool ok = lttng_session_daemon_alive() == 1;
	if (!ok && (!fits || access(folder, W_OK) != 0)) {
		g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "LTTng's session daemon cannot keep its sockets in %s, which %s. %s",
			    folder, fits ? "cannot be written" : "is too long a path",
			    getuid() == 0 ? "Record as an ordinary user"
					  : "Set LTTNG_HOME to a local folder of yours");
	} else if (!ok) {
		ok = *started = spawn(error);
	}
	if (lock >= 0)
		close(lock);
	return ok;
}

/* NULL if the name is taken by another user, who could otherwise pose as the daemon. */
static char *private_home(void)
{
	g_autofree char *home = g_strdup_printf("%s/cutide-%u", g_get_tmp_dir(), getuid());
	struct stat status;
	if (mkdir(home, 0700) != 0 && errno != EEXIST)
		return NULL;
	if (lstat(home, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid() ||
	    (status.st_mode & (S_IWGRP | S_IWOTH)))
		return NULL;
	return g_steal_pointer(&home);
}

bool daemon_reach(bool *started, GError **error)
{
	*started = false;
	/* LTTng-UST finds no daemon without one of these, where liblttng-ctl would. */
	if (!g_getenv("LTTNG_HOME") && !g_getenv("HOME"))
		g_setenv("LTTNG_HOME", g_get_home_dir(), TRUE);

	g_autoptr(GError) cause = NULL;
	if (reach_in_home(started, &cause))
		return true;

	/* The home may be read-only, or locked by the daemon of another host that shares it. */
	g_autofree char *home = getuid() != 0 ? private_home() : NULL;
	if (home && g_setenv("LTTNG_HOME", home, TRUE) && reach_in_home(started, NULL))
		return true;
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}
