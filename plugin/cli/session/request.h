/*
 * Requests to LTTng's session daemon. liblttng-ctl waits for an answer without limit and through
 * any signal, so a child process makes each request, and this one waits for it with a deadline.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define REQUEST_TIMEOUT_VARIABLE "CUTIDE_LTTNG_TIMEOUT"

/* Runs in the child, which has none of our descriptors. `answer` is all that comes back. */
typedef bool request_function(const void *data, void *answer, GError **error);

struct request {
	request_function *function;
	const void *data;
	void *answer; /* may be NULL */
	size_t answer_bytes;
	bool writes; /* it waits for the disk, and so gets longer */
};

/* Once one has gone unanswered, all later ones fail at once, with the same error. */
bool request_make(struct request request, GError **error);

bool request_went_unanswered(void);

/* The longest that a request may take. */
int request_timeout_s(bool writes);

/* For a process that nobody waits for: from now on it makes its requests itself, with no limit. */
void request_wait_for_ever(void);
