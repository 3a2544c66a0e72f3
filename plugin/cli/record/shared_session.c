#include "plugin/cli/record/shared_session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/cli/base/deadline.h"
#include "plugin/cli/base/say.h"
#include "plugin/cli/session/daemon.h"
#include "plugin/cli/session/request.h"

static bool take_lock(struct shared_session *shared)
{
	g_autofree char *folder = daemon_folder();
	g_autofree char *path = g_build_filename(folder, "cutide-ranks.lock", NULL);
	shared->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return shared->lock >= 0 && deadline_lock(shared->lock, 2 * request_timeout_s(true));
}

void shared_session_unlock(struct shared_session *shared)
{
	/* A process that we forked may still have the descriptor. */
	flock(shared->lock, LOCK_UN);
	close(shared->lock);
	shared->lock = -1;
}

static bool is_alone(const struct shared_session *shared)
{
	return flock(shared->members, LOCK_EX | LOCK_NB) == 0;
}

bool shared_session_join(struct shared_session *shared, const char *session, bool *first,
			 GError **error)
{
	g_autofree char *folder = daemon_folder();
	*shared =
		(struct shared_session){ g_strdup_printf("%s/%s.ranks", folder, session), -1, -1 };
	if (take_lock(shared))
		shared->members = open(shared->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	*first = shared->members >= 0 && is_alone(shared);
	if (shared->members >= 0 && (!*first || ftruncate(shared->members, 0) == 0) &&
	    flock(shared->members, LOCK_SH) == 0)
		return true;
	if (errno == EINTR || errno == ETIMEDOUT)
		FAIL(error, "gave up waiting for another rank to start or end the session");
	else
		FAIL(error,
		     "cannot lock a file in %s: %s. Set LTTNG_HOME to a local folder of yours",
		     folder, g_strerror(errno));
	shared_session_unlock(shared);
	close(shared->members);
	g_clear_pointer(&shared->path, g_free);
	return false;
}

bool shared_session_finish(struct shared_session *shared, GArray *notes)
{
	if (write(shared->members, notes->data, notes->len * sizeof(struct note)) > 0)
		g_array_set_size(notes, 0);
	if (shared->lock < 0)
		take_lock(shared);
	/* If the file is unlinked, the session has ended, and a new one may have its name. */
	struct stat status;
	bool last = fstat(shared->members, &status) == 0 && status.st_nlink > 0 && is_alone(shared);
	flock(shared->members, LOCK_SH);
	struct note note;
	for (off_t at = 0; last && pread(shared->members, &note, sizeof(note), at) == sizeof(note);
	     at += (off_t)sizeof(note))
		g_array_append_val(notes, note);
	return last;
}

void shared_session_leave(struct shared_session *shared, bool last)
{
	if (last)
		unlink(shared->path);
	flock(shared->members, LOCK_UN);
	close(shared->members);
	g_clear_pointer(&shared->path, g_free);
	shared_session_unlock(shared);
}
