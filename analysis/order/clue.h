/*
 * A clue is what the issue pass tells the gap pass about one moment: that work ran, that a launch
 * has none, that the host waited, and so on. Clues are much smaller than records, and fewer.
 */
#pragma once

#include "analysis/order/call_role.h"
#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

/* Issued work starts within this on an idle GPU. A longer standstill has a cause. */
#define MAX_START_DELAY_NS 100000
/* A thread that a host function wakes makes its next call within this time. */
#define MAX_RESUME_NS 300000
#define NEVER INT64_MAX

enum clue_type {
	/*
	 * The end of a file. Its launches from `issued_ns` on may be queued behind its last work.
	 * Others before `last_issued_ns` have run, even if nothing later shows it.
	 */
	CLUE_END,
	CLUE_WORK,   /* one or more ops of a device, with no standstill among them */
	CLUE_WAIT,   /* a call that waited for the GPU, and succeeded */
	CLUE_LAUNCH, /* one that succeeded, is not known to be captured, and has no work */
	CLUE_GRAPH,  /* a sign that launches before it were captured, though no capture began */
	CLUE_DRIVER, /* the driver was busy, which holds up calls */
	CLUE_PAGING, /* unified memory moved, which holds up streams */
	CLUE_HOST_FUNCTION,
};

/* What was queued just before some work or a wait, and may have held it up. */
enum hold {
	HOLD_MISSING_WORK,
	HOLD_HOST_FUNCTION,
	HOLD_VALUE,
	HOLD_COPY_CALL,	   /* one with no copy, which may have had nothing to copy on the GPU */
	HOLD_EARLIER_WORK, /* the stream may still have work from before the trace */
	HOLD_NONE,
};

struct clue {
	struct span time;
	/* Of work: when its first and its last op were issued; NEVER and 0 with no call. */
	int64_t issued_ns, last_issued_ns;
	int64_t missing_ns; /* of work or a wait: the first launch with no work since; or NEVER */
	uint32_t process, device, thread, scope;
	uint32_t allowed_ns; /* of work: the longest that its start may take without a cause */
	uint8_t type, hold;
	uint8_t role;	  /* enum call_role */
	bool blocks : 1;  /* of work: its call waits for it, and so it was issued at its start */
	bool kernel : 1;  /* of work: it has a kernel with a call, and `last_issued_ns` is of one */
	bool passive : 1; /* of work: a prefetch, or the reading end of a pulled copy */
	bool follows : 1; /* of a wait: it is the first since work was issued */
};

/* Where it stands among the others. */
static inline int64_t clue_time_ns(const struct clue *clue)
{
	return clue->type == CLUE_LAUNCH || clue->type == CLUE_GRAPH ? clue->time.start_ns
								     : clue->time.end_ns;
}

/* Whether the bridge vouches for its windows. Those of an import are its files. */
static inline bool has_watermarks(const struct process *process)
{
	return process->watched && !process->is_cycle;
}

/* The last work of a stream. */
struct stream_end {
	int64_t issued_ns, end_ns;
	uint32_t holds[HOLD_EARLIER_WORK]; /* how many of each the process had queued by then */
};

/* What the issue pass has learnt of a whole process. */
struct process_facts {
	GHashTable *streams; /* ordinal, id -> struct stream_end *, owned */
	int64_t first_work_ns, longest_work_ns;
	int64_t clock_lead_ns; /* how far the GPU's clock seems to be ahead of the host's */
	bool has_launch_clues;
	bool links_devices; /* its streams may wait for those of another device */
	bool has_pool;
	bool times_host_functions;
};
