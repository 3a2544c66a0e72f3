/*
 * A stretch of one process's run that is small enough to replay in memory: what its threads did,
 * and what its streams did. Times are the trace's, less the time outside a selected range.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

#define NONE UINT32_MAX
/* In place of a step: the call was made in an earlier piece. */
#define EARLIER (UINT32_MAX - 1)

/* These extend enum call_kind. */
enum {
	STEP_CPU_WORK = CALL_KIND_COUNT, /* a range that the program declared as such */
	STEP_END,			 /* the end of the host's part in the piece */
};

/* A point in a stream: after the work that was issued there before a step. */
struct stream_point {
	uint32_t lane, step;
};

/* Something that a thread did, mostly a call. The steps of one thread never overlap. */
struct step {
	struct span time;
	int64_t trace_start_ns; /* by which records find their call */
	int64_t bytes;		/* allocated or freed */
	uint32_t thread;	/* index in the piece */
	uint32_t scope, name;
	uint32_t gap_range;	   /* name of the range that fills most of the time before it */
	uint32_t lane;		   /* the stream that it waits for, or makes wait */
	struct stream_point event; /* the event that it waits for, or makes a stream wait for */
	uint8_t kind, sync;	   /* enum call_kind; enum sync_kind */
	bool blocking;
	uint32_t first_work, last_work, work_count; /* that it issued */
};

/* The first three each have an engine of their own, if the device has that many. */
enum work_kind {
	WORK_KERNEL,
	WORK_UPLOAD,
	WORK_DOWNLOAD,
	WORK_LOCAL, /* memsets, and copies that stay on one side of the link */
	WORK_PREFETCH,
	WORK_COMMUNICATION,
};

#define ENGINE_COUNT 3

struct work {
	struct span time;
	int64_t bytes;
	int64_t call_start_ns; /* as in the trace, like the next; NO_VALUE if it has no call */
	uint32_t thread;
	uint32_t step; /* NONE if the trace lacks its call, or EARLIER */
	uint32_t lane;
	uint32_t name, scope, buffer;
	uint8_t kind;
	bool pageable : 1, pinned : 1, async : 1;
	bool in_graph : 1;
	bool first_use : 1; /* a kernel that the process has not run before */
	bool narrow : 1;    /* a kernel with fewer blocks than the GPU has multiprocessors */
};

/* A stream. */
struct lane {
	uint32_t device; /* the catalog's */
	enum stream_kind kind;
};

/* A page fault, or a migration of managed memory that nobody asked for. */
struct paging {
	struct span time;
	int64_t bytes;
	bool for_host; /* else for a kernel */
};

struct piece {
	const struct catalog *catalog;
	const struct process *process;
	struct span time;
	/* Each by start. The last step is the STEP_END. */
	const struct step *steps;
	const struct work *works;
	const struct paging *pagings;
	const struct lane *lanes;
	uint32_t step_count, work_count, paging_count, lane_count, thread_count;
};

static inline bool call_issues_work(unsigned kind)
{
	return kind == CALL_LAUNCH || kind == CALL_COPY || kind == CALL_MEMSET ||
	       kind == CALL_PREFETCH;
}

static inline bool work_is_kernel(const struct work *work)
{
	return work->kind == WORK_KERNEL || work->kind == WORK_COMMUNICATION;
}

static inline bool work_crosses_link(const struct work *work)
{
	return work->kind == WORK_UPLOAD || work->kind == WORK_DOWNLOAD;
}

static inline const struct device *work_device(const struct piece *piece, const struct work *work)
{
	return catalog_device(piece->catalog, piece->lanes[work->lane].device);
}

/* Only our own tracer always gives the number. For the others, assume the fewest that overlap. */
static inline uint64_t copy_engines(const struct piece *piece, const struct device *device)
{
	const char *source = piece->process->source;
	bool stated = device->multiprocessors > 0 && source && g_str_has_prefix(source, "cupti");
	return device->copy_engines || stated ? device->copy_engines : 1;
}
