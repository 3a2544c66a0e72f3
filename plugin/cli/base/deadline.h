/*
 * The limit on a wait for something that may never come. During signals_hold(), a signal that asks
 * this process to exit brings it forward to a few seconds from then.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct deadline {
	gint64 until_us;
	bool signalled; /* a signal has brought it forward */
};

struct deadline deadline_in(int seconds);

/* Sleeps a moment. False once the deadline has passed. */
bool deadline_sleep(struct deadline *deadline);

/* The same, but wakes as soon as `descriptor` can be read, and then sets `*readable`. */
bool deadline_poll(struct deadline *deadline, int descriptor, bool *readable);

/* Takes an exclusive flock(). False, with errno set, if that failed or took too long. */
bool deadline_lock(int descriptor, int seconds);
