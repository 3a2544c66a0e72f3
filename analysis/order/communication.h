/*
 * Which kernels communicate between GPUs, and which collective each performs. A kernel is known by
 * its name, from one table of libraries and from the patterns that the user adds.
 */
#pragma once

#include <stdbool.h>

#include "tracepoints/events/enums.h"

#define MAX_COMMUNICATION_GLOBS 64

/* The user's patterns, with `*` and `?`. They are borrowed. All zero is none. */
struct communication_globs {
	const char *all[MAX_COMMUNICATION_GLOBS + 1]; /* ended by NULL */
};

/* Each takes a demangled name. A glob may match all of it, or its short or its bare form. */
bool kernel_name_matches(const char *glob, const char *name);
bool kernel_communicates(const char *name, const struct communication_globs *globs);

/* The collective that the name of a communication kernel speaks of, if any. */
enum collective_kind kernel_collective(const char *name);

/* The same for a name that PyTorch or NCCL gives one, as "_all_gather_base" or "AllReduce". */
enum collective_kind collective_named(const char *name);

/* The same for a range around the call, as "nccl:all_reduce" or "NCCL:ncclAllReduce". */
enum collective_kind range_collective(const char *name);

static inline bool collective_is_point_to_point(enum collective_kind kind)
{
	return kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECV || kind == COLLECTIVE_SEND_RECV;
}

/* The globs in a fixed order, a line each; NULL if there are none. The caller owns the result. */
char *communication_globs_text(const struct communication_globs *globs);
