/*
 * All the names in a trace, each stored once and known by its index; 0 is "no name". A name is
 * valid UTF-8 of bounded length, but may hold control characters: whoever prints it escapes them.
 */
#pragma once

#include <stdint.h>

struct names;

struct names *names_new(void);
void names_free(struct names *names);

/* The index of a text. NULL and "" are both NAME_UNNAMED. */
uint32_t names_add(struct names *names, const char *text);

/* A provisional index for a name id, whose definition may come later. */
uint32_t names_refer(struct names *names, uint64_t name_id);
void names_define(struct names *names, uint64_t name_id, const char *text);

/* Ends defining, and demangles C++ symbols. Returns how many ids were never defined. */
int64_t names_complete(struct names *names);

/* The final index for a provisional or a final one. Equal texts have equal final indexes. */
uint32_t names_resolve(const struct names *names, uint32_t index);

/* The index of a text, or 0 if the trace has no such name. */
uint32_t names_find(const struct names *names, const char *text);

/* Of a resolved index; NULL for 0. It lives as long as `names`. */
const char *names_text(const struct names *names, uint32_t index);
