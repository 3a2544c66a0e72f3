/* A stall is the time that a kernel or the host loses to page faults on managed memory. */
#pragma once

#include "analysis/model/segment.h"

struct stall {
	int64_t time_ns, bytes;
};

/* Within `time`. `next` is a cursor, at first 0, that keeps calls from counting a paging twice. */
struct stall stall_in(const struct segment *segment, struct span time, bool for_host,
		      uint32_t *next);
