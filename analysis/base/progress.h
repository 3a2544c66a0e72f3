/*
 * A progress line on standard error, which is rewritten as long work goes on and then removed.
 * Nothing shows in the first second, in the background, if standard error is no terminal, or if
 * CUTIDE_PROGRESS is "off". Reporting progress is also how long work learns that it was
 * interrupted.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PROGRESS_VARIABLE "CUTIDE_PROGRESS"

/* All zero shows nothing and never stops. */
struct progress {
	bool (*interrupted)(void *data); /* may be NULL */
	void *data;
	/* Private. */
	bool wanted;
	const char *stage, *noun;
	int64_t done, total;
	int64_t began_us, due_us;
	int width; /* of the line that shows */
};

/* Starts its clock. */
void progress_show(struct progress *progress);

/* Removes the line for good. */
void progress_hide(struct progress *progress);

/* Each removes the line, so that other text may follow: until it advances, or the next stage. */
void progress_clear(struct progress *progress);
void progress_end(struct progress *progress);

/*
 * Begins a stage, such as "reading". With a plural `noun` it shows how many are done, and else
 * their share of the total. `total` is 0 if it is not known. Both texts must last.
 */
void progress_begin(struct progress *progress, const char *stage, int64_t total, const char *noun);

/* These return false if the work is to stop. */
bool progress_set(struct progress *progress, int64_t done);

static inline bool progress_advance(struct progress *progress)
{
	return ++progress->done % 1024 != 0 || progress_set(progress, progress->done);
}

/* Sets the error of work that stopped so, and returns false. */
bool progress_fail(GError **error);
