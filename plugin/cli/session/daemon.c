#include "plugin/cli/session/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <lttng/lttng.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "plugin/cli/base/deadline.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/signals.h"
#include "plugin/cli/session/processes.h"
#include "plugin/cli/session/request.h"

#define ROOT_RUN_FOLDER "/var/run/lttng"
#define LONGEST_SOCKET "/sessiond-notification"
#define MAX_FILES 65536
#define LONGEST_HOST 32

const char *daemon_home(void)
{
	const char *chosen = g_getenv("LTTNG_HOME");
	return chosen ? chosen : g_get_home_dir();
}

char *daemon_folder(void)
{
	return getuid() == 0 ? g_strdup(ROOT_RUN_FOLDER)
			     : g_strconcat(daemon_home(), "/.lttng", NULL);
}

static bool holds_sockets(const char *folder)
{
	return strlen(folder) + sizeof(LONGEST_SOCKET) <=
	       sizeof(((struct sockaddr_un *)NULL)->sun_path);
}

static bool is_networked(const char *path)
{
	/* NFS, AFS, Ceph, CIFS, SMB2, FUSE, Lustre, GPFS, BeeGFS, PanFS and WekaFS. */
	static const uint32_t types[] = { NFS_SUPER_MAGIC, AFS_SUPER_MAGIC, 0x00c36400, 0xff534d42,
					  0xfe534d42,	   0x65735546,	    0x0bd00bd0, 0x47504653,
					  0x19830326,	   0xaad7aaea,	    0x18031977 };
	struct statfs system = { 0 };
	statfs(path, &system);
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if ((uint32_t)system.f_type == types[i])
			return true;
	}
	return false;
}

void daemon_set_up_process(G_GNUC_UNUSED void *unused)
{
	/* With our signals blocked, a daemon could neither say that it is ready nor be stopped. */
	signals_unblock_all(NULL);
	/* A daemon closes every possible descriptor in turn, and containers may allow a billion. */
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = MIN(limit.rlim_max, MAX_FILES);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	/* mpirun binds a rank to one core, which the daemon must not share with it. */
	cpu_set_t all;
	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

static bool ping(G_GNUC_UNUSED const void *data, void *alive, G_GNUC_UNUSED GError **error)
{
	*(bool *)alive = lttng_session_daemon_alive() == 1;
	return true;
}

static bool is_alive(void)
{
	bool alive = false;
	request_make((struct request){ ping, NULL, &alive, sizeof(alive) }, NULL);
	return alive;
}

/* Returns once the daemon is ready. It detaches itself, and has none of our descriptors. */
static bool spawn(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED void *answer, GError **error)
{
	const char *program = g_getenv("LTTNG_SESSIOND_PATH");
	const char *argv[] = { program ? program : "lttng-sessiond", "--daemonize", NULL };
	int status = 0;
	g_autoptr(GError) cause = NULL;
	if (!g_spawn_sync(NULL, (char **)argv, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
				  G_SPAWN_STDERR_TO_DEV_NULL,
			  daemon_set_up_process, NULL, NULL, NULL, &status, &cause))
		return FAIL(error,
			    "cannot start LTTng's session daemon: %s. Install it:\n"
			    "  sudo apt-get install lttng-tools",
			    cause->message);
	if (lttng_session_daemon_alive() == 1)
		return true;
	return FAIL(error, "LTTng's session daemon did not start. To see why, run:\n  %s", argv[0]);
}

static bool reach_in_home(bool *started, GError **error)
{
	g_autofree char *folder = daemon_folder();
	bool fits = holds_sockets(folder);
	if (fits)
		mkdir(folder, 0770);

	/* A daemon answers before it is ready, so recordings that start together need a lock. */
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		deadline_lock(lock, request_timeout_s(false));

	bool ok = is_alive();
	if (!ok && (!fits || access(folder, W_OK) != 0)) {
		FAIL(error, "LTTng's session daemon cannot keep its sockets in %s, which %s. %s",
		     folder, fits ? "cannot be written" : "is too long a path",
		     getuid() == 0 ? "Record as an ordinary user"
				   : "Set LTTNG_HOME to a local folder of yours");
	} else if (!ok) {
		ok = *started = request_make((struct request){ spawn }, error);
	}
	if (lock >= 0)
		close(lock);
	return ok;
}

/*
 * Makes a folder of this user's in `parent`. NULL if that is unsuitable, or if another user has
 * taken the name and so could pose as the daemon.
 */
static char *private_home(const char *parent)
{
	const char *host = g_get_host_name();
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, host, -1);
	g_autofree char *path = g_strdup_printf("%s/cutide-%u-%s", parent, getuid(),
						strlen(host) > LONGEST_HOST ? digest : host);
	g_autofree char *sockets = g_strconcat(path, "/.lttng", NULL);
	struct stat status;
	if (!holds_sockets(sockets) || is_networked(parent) ||
	    (mkdir(path, 0700) != 0 && errno != EEXIST))
		return NULL;
	if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid() ||
	    (status.st_mode & (S_IWGRP | S_IWOTH)))
		return NULL;
	return g_steal_pointer(&path);
}

static bool move_home(void)
{
	if (getuid() == 0)
		return false;
	g_autofree char *path = private_home(g_get_tmp_dir());
	if (!path)
		path = private_home("/tmp");
	return path && g_setenv("LTTNG_HOME", path, TRUE);
}

void daemon_choose_home(enum home_rule rule)
{
	/* A daemon that starts in a shared home would replace the sockets of another host's. */
	bool shared = is_networked(daemon_home());
	if (rule == HOME_OF_NODE ? shared || !g_getenv("LTTNG_HOME")
				 : rule == HOME_USUAL && shared && !is_alive())
		move_home();
	/* Unlike liblttng-ctl, LTTng-UST finds no daemon without one of these variables. */
	if (!g_getenv("LTTNG_HOME") && !g_getenv("HOME"))
		g_setenv("LTTNG_HOME", g_get_home_dir(), TRUE);
}

bool daemon_reach(enum home_rule rule, bool *started, GError **error)
{
	*started = false;
	daemon_choose_home(rule);
	g_autoptr(GError) cause = NULL;
	if (reach_in_home(started, &cause))
		return true;

	/* The home may be read-only, or locked by the daemon of a container that shares it. */
	if (rule != HOME_AS_SET && !request_went_unanswered() && move_home() &&
	    reach_in_home(started, NULL))
		return true;
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

char *daemon_restart_command(bool by_force)
{
	/* Members of the group `tracing` use root's daemon. */
	bool is_roots =
		getuid() != 0 && access(ROOT_RUN_FOLDER "/client-lttng-sessiond", W_OK) == 0;
	g_autofree char *folder = is_roots ? g_strdup(ROOT_RUN_FOLDER) : daemon_folder();
	g_autofree char *path = g_build_filename(folder, "lttng-sessiond.pid", NULL);
	g_autofree char *text = NULL;
	long pid = g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : 0;
	/* The daemon may be in another container, where that number means something else. */
	g_autofree char *name = pid > 1 ? process_status((pid_t)pid, "Name", false) : NULL;
	if (is_roots || !name || !g_str_has_prefix(name, "lttng-sessiond"))
		return g_strdup("sudo systemctl restart lttng-sessiond");
	return g_strdup_printf("kill %s%ld", by_force ? "-KILL " : "", pid);
}

char *daemon_command(const char *arguments)
{
	const char *chosen = g_getenv("LTTNG_HOME");
	g_autofree char *word = chosen && getuid() != 0 && !g_str_equal(chosen, g_get_home_dir())
					? shell_word(chosen)
					: NULL;
	return word ? g_strdup_printf("LTTNG_HOME=%s lttng %s", word, arguments)
		    : g_strconcat("lttng ", arguments, NULL);
}
