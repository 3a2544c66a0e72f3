/*
 * Grouping of user-defined names, so that a program that names every request cannot use up memory.
 * Past a limit, names that differ only in their numbers are replaced by a pattern if there are many
 * of them: "request *" for "request 17". The result does not depend on the order of arrival, unless
 * there are too many patterns as well.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* For each name that is past the limit and has no pattern to go by. */
#define NAME_OTHERS "(other names)"

struct patterns;

struct patterns *patterns_new(void);
void patterns_free(struct patterns *patterns);

/*
 * Takes a name that is new. Returns NULL if it may have a row of its own, and else the pattern that
 * replaces it, which lives as long as `patterns`. `limit` is how many names may have their own.
 */
const char *patterns_admit(struct patterns *patterns, const char *name, size_t limit);

/* Once all names are in: the pattern that replaces an admitted name after all, or NULL. */
const char *patterns_review(struct patterns *patterns, const char *name);

/* How many texts stand for other names. */
int64_t patterns_count(const struct patterns *patterns);
