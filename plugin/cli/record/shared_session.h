/*
 * A session that the ranks on one host share: the first rank creates it and the last ends it. With
 * a session for each rank, every process would hold a descriptor for each CPU of each rank.
 *
 * A rank is a member while it, or its watchdog, holds a shared lock on the file `members`.
 */
#pragma once

#include "plugin/cli/read/notes.h"

struct shared_session {
	char *path;  /* owned */
	int members; /* also collects the notes of the ranks that have finished */
	int lock;    /* held exclusively while a rank joins or leaves; else -1 */
};

/* Returns with the lock held, so no other rank joins or leaves until shared_session_unlock(). */
bool shared_session_join(struct shared_session *shared, const char *session, bool *first,
			 GError **error);

/*
 * Moves `notes` to the shared file, and takes the lock. Returns true to the last member, which gets
 * the notes of all ranks back and must end the session. If it is killed before
 * shared_session_leave(), its watchdog is the last member instead.
 */
bool shared_session_finish(struct shared_session *shared, GArray *notes);

/* Gives up the membership and the lock. */
void shared_session_leave(struct shared_session *shared, bool last);

void shared_session_unlock(struct shared_session *shared);
