#include "plugin/cli/split/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/units.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/base/signals.h"
#include "tracepoints/events/names.h"

#define HEARTBEAT_US 200000
#define FIRST_PAUSE_MS 2
#define LONGEST_PAUSE_MS 100
#define ABSENT (-1)

static char *path_of(const struct tasks *tasks, const char *kind, unsigned number)
{
	return g_strdup_printf("%s/%s-%u", tasks->scratch->path, kind, number);
}

/* Opening the folder and the file makes NFS ask its server, where stat() would trust a cache. */
static int64_t size_of(const struct tasks *tasks, const char *kind, unsigned number)
{
	g_autofree char *path = path_of(tasks, kind, number);
	g_autoptr(GDir) folder = g_dir_open(tasks->scratch->path, 0, NULL);
	int file = folder ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (file < 0)
		return ABSENT;
	int64_t bytes = lseek(file, 0, SEEK_END);
	close(file);
	return bytes;
}

static bool append(const struct tasks *tasks, const char *kind, int flags, GError **error)
{
	g_autofree char *path = path_of(tasks, kind, tasks->rank.number);
	int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
	if (file >= 0 && (write(file, ".", 1) == 1) + (close(file) == 0) == 2)
		return true;
	if (errno == ENOENT || errno == ESTALE)
		FAIL(error, "task %u stops, since another task has failed", tasks->rank.number);
	else if (errno == EEXIST)
		FAIL(error, "%s was left by a run that was killed; run the command again", path);
	else
		FAIL(error, "cannot write %s: %s", path, g_strerror(errno));
	return false;
}

bool tasks_heartbeat(void *data, GError **error)
{
	struct tasks *tasks = data;
	if (g_get_monotonic_time() - tasks->heartbeat_us < HEARTBEAT_US)
		return true;
	tasks->heartbeat_us = g_get_monotonic_time();
	return append(tasks, "task", 0, error);
}

static bool give_up(const struct tasks *tasks, unsigned other, bool came, GError **error)
{
	struct quantity timeout = duration_text(tasks->timeout_ns);
	if (came)
		FAIL(error,
		     "task %u has given no sign of life for %s. If it is only slow, raise "
		     "--task-timeout",
		     other, timeout.text);
	else
		FAIL(error,
		     "task %u of %u did not come to %s in %s. All tasks must run the same "
		     "command on a file system that they share; for a report of this task's "
		     "own, give --alone",
		     other, tasks->rank.size, tasks->scratch->path, timeout.text);
	return false;
}

/* Waits until another task writes its file of that kind or, with NULL, renames the folder. */
static bool await(struct tasks *tasks, unsigned other, const char *kind, GError **error)
{
	int64_t bytes = ABSENT, changed_us = g_get_monotonic_time();
	for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(pause_ms + 1, LONGEST_PAUSE_MS)) {
		if (kind ? size_of(tasks, kind, other) != ABSENT
			 : size_of(tasks, "done", tasks->rank.number) == ABSENT)
			return true;
		int64_t now_bytes = size_of(tasks, "task", other), now_us = g_get_monotonic_time();
		if (now_bytes != bytes)
			changed_us = now_us;
		bytes = now_bytes;
		if (now_us - changed_us > tasks->timeout_ns / 1000)
			return give_up(tasks, other, bytes != ABSENT, error);
		if (kind && !tasks_heartbeat(tasks, error))
			return false;
		if (!signals_sleep(pause_ms))
			return false;
	}
}

static bool await_all(struct tasks *tasks, const char *kind, GError **error)
{
	for (unsigned other = 1; other < tasks->rank.size; other++)
		if (!await(tasks, other, kind, error))
			return false;
	return true;
}

/* If the traces' folder is read-only, the tasks use the current folder. */
static bool make_folder(struct tasks *tasks, const char *place, const char *command, GError **error)
{
	g_autofree char *parent = g_file_test(place, G_FILE_TEST_IS_DIR)
					  ? g_strdup(place)
					  : g_path_get_dirname(place);
	char *path = g_strdup_printf("%s/" TASKS_FOLDER_PREFIX "%016" PRIx64,
				     access(parent, W_OK) == 0 ? parent : ".",
				     tasks->rank.job ^ name_hash(command, strlen(command)));
	if (mkdir(path, 0700) == 0 || errno == EEXIST) {
		tasks->scratch->path = path;
		return true;
	}
	FAIL(error,
	     "cannot make %s for the tasks' summaries: %s. Run from a folder that all tasks "
	     "can write to",
	     path, g_strerror(errno));
	g_free(path);
	return false;
}

bool tasks_start(struct tasks *tasks, struct scratch *scratch, const char *place,
		 const char *command, GError **error)
{
	tasks->scratch = scratch;
	if (!make_folder(tasks, place, command, error) ||
	    !append(tasks, "task", O_CREAT | O_EXCL, error))
		return false;
	if (tasks->rank.number > 0)
		return await(tasks, 0, "start", error);
	return await_all(tasks, "task", error) && append(tasks, "start", O_CREAT, error);
}

bool tasks_finish(struct tasks *tasks, GError **error)
{
	if (tasks->rank.number == 0)
		return await_all(tasks, "done", error) && scratch_rename(tasks->scratch, error);
	if (!append(tasks, "done", O_CREAT, error) || !await(tasks, 0, NULL, error))
		return false;
	g_clear_pointer(&tasks->scratch->path, g_free);
	return true;
}
