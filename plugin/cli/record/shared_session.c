#include "plugin/cli/record/shared_session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/error.h"
#include "plugin/cli/session/daemon.h"

static bool take_turn(struct share *share)
{
	g_autofree char *folder = daemon_folder();
	g_autofree char *path = g_build_filename(folder, "cutide-ranks.lock", NULL);
	share->turn = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return share->turn >= 0 && flock(share->turn, LOCK_EX) == 0;
}

void share_pass_turn(struct share *share)
{
	/* A process that we forked may still have the descriptor. */
	flock(share->turn, LOCK_UN);
	close(share->turn);
	share->turn = -1;
}

static bool is_alone(const struct share *share)
{
	return flock(share->members, LOCK_EX | LOCK_NB) == 0;
}

bool share_join(struct share *share, const char *session, bool *first, GError **error)
{
	g_autofree char *folder = daemon_folder();
	*share = (struct share){ g_strdup_printf("%s/%s.ranks", folder, session), -1, -1 };
	if (take_turn(share))
		share->members = open(share->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	*first = share->members >= 0 && is_alone(share);
	if (share->members >= 0 && (!*first || ftruncate(share->members, 0) == 0) &&
	    flock(share->members, LOCK_SH) == 0)
		return true;
	g_set_error(error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
		    "cannot lock a file in %s: %s. Set LTTNG_HOME to a local folder of yours",
		    folder, g_strerror(errno));
	share_pass_turn(share);
	close(share->members);
	g_clear_pointer(&share->path, g_free);
	return false;
}

bool share_hand_in(struct share *share, GArray *notes)
{
	if (write(share->members, notes->data, notes->len * sizeof(struct note)) > 0)
		g_array_set_size(notes, 0);
	if (share->turn < 0)
		take_turn(share);
	/* Without a link the session has been ended, and its name may be another's by now. */
	struct stat status;
	bool last = fstat(share->members, &status) == 0 && status.st_nlink > 0 && is_alone(share);
	flock(share->members, LOCK_SH);
	struct note note;
	for (off_t at = 0; last && pread(share->members, &note, sizeof(note), at) == sizeof(note);
	     at += (off_t)sizeof(note))
		g_array_append_val(notes, note);
	return last;
}

void share_leave(struct share *share, bool last)
{
	if (last)
		unlink(share->path);
	flock(share->members, LOCK_UN);
	close(share->members);
	g_clear_pointer(&share->path, g_free);
	share_pass_turn(share);
}
