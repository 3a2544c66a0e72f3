/*
 * Lets the ranks on one host share a session: the first creates it and the last ends it. With one
 * each, every process would hold a descriptor for each CPU of each rank.
 *
 * Membership is a lock on a file, so it ends with the last process that holds `members`.
 */
#pragma once

#include "plugin/cli/read/notes.h"

struct share {
	char *path; /* owned */
	int members;
	int turn;
};

/* Both take or keep the turn, and no other rank comes or goes until share_pass_turn(). */
bool share_join(struct share *share, const char *session, bool *first, GError **error);

/*
 * Hands in `notes`. Returns true to the last member, who gets them all back and must end the
 * session. If that one is killed before share_leave(), its guard is the last instead.
 */
bool share_hand_in(struct share *share, GArray *notes);

/* Passes the turn, too. */
void share_leave(struct share *share, bool last);

void share_pass_turn(struct share *share);
