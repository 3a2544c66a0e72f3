/*
 * Lets the ranks on one host share a session: the first creates it and the last ends it. With one
 * each, every process would hold a descriptor for each CPU of each rank.
 *
 * Membership is a lock on a file, so it ends with the last process that holds `members`.
 */
#pragma once

#include "plugin/cli/read/notes.h"

struct shared_session {
	char *path; /* owned */
	int members;
	int lock;
};

/* Both take or keep the turn, and no other rank comes or goes until shared_session_unlock(). */
bool shared_session_join(struct shared_session *shared, const char *session, bool *first,
			 GError **error);

/*
 * Hands in `notes`. Returns true to the last member, who gets them all back and must end the
 * session. If that one is killed before shared_session_leave(), its guard is the last instead.
 */
bool shared_session_finish(struct shared_session *shared, GArray *notes);

/* Passes the turn, too. */
void shared_session_leave(struct shared_session *shared, bool last);

void shared_session_unlock(struct shared_session *shared);
