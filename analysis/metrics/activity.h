/*
 * The activity of a device: which classes of GPU work ran at each instant, and for how long each
 * ran alone and beside others. The report, the live view, the overview and the viewers' tracks all
 * take overlap from here.
 *
 * Spans are added in order of their start, which is never negative. So all that is known about the
 * time after the latest start is when each class stops running, and that takes fixed memory.
 */
#pragma once

#include <glib.h>

#include "analysis/order/record.h"

/* What a device is doing at an instant. Re-timed traces hold these, so entries are only added. */
#define ACTIVITY_STATES(X)                          \
	X(ACTIVITY_IDLE, 0, "idle")                 \
	X(ACTIVITY_COMPUTE_ONLY, 1, "compute_only") \
	X(ACTIVITY_COPY_ONLY, 2, "copy_only")       \
	X(ACTIVITY_BOTH, 3, "both")                 \
	X(ACTIVITY_OTHER, 4, "other")               \
	X(ACTIVITY_UNTRACED, 5, "not_traced")       \
	X(ACTIVITY_COMM_ONLY, 6, "comm_only")       \
	X(ACTIVITY_UNACCOUNTED, 7, "unaccounted")

enum activity_state {
	ACTIVITY_STATES(ENUM_CONSTANT) ACTIVITY_STATE_COUNT
};

/* The things that can be running: each record class of GPU work, and these. */
enum {
	RUNNING_ANY_COPY = CLASS_COPY + DIRECTION_COUNT,
	RUNNING_TRACER,	 /* work would have been recorded, so time without any is idle */
	RUNNING_UNKNOWN, /* work may be missing, so time without any is ACTIVITY_UNTRACED */
	RUNNING_PULL,	 /* a copy in one of its streams that counts on another device */
	RUNNING_UNACCOUNTED,
	RUNNING_COUNT
};

/* Time in which none of those is running is in no figure. */
struct activity_times {
	int64_t state_ns[ACTIVITY_STATE_COUNT];
	int64_t running_ns[RUNNING_COUNT];
	int64_t hidden_ns[RUNNING_COUNT]; /* the part in which compute ran too */
	int64_t bidirectional_ns;	  /* copies to the device and from it ran at once */
};

/* All zero is a device that has done nothing. */
struct activity {
	struct activity_times times; /* up to `now_ns`; the caller may reset them */
	int64_t now_ns;
	unsigned running; /* a bit for each thing that runs at `now_ns` */
	int64_t until_ns[RUNNING_COUNT];
};

/* What runs during a record of RECORD_BUSY, or a gap that is unaccounted for. */
static inline unsigned activity_of(const struct record *record)
{
	if (G_LIKELY(record_is(record, RECORD_WORK)))
		return record->class;
	return record->type == RECORD_PULL ? RUNNING_PULL : RUNNING_UNACCOUNTED;
}

/* Adds GPU work by its record class, or a span of one of the other things that can be running. */
void activity_add(struct activity *activity, unsigned what, struct span time);

/* Counts all time before `until_ns`. No span may start earlier from then on. */
void activity_advance(struct activity *activity, int64_t until_ns);

/*
 * The same in parts, for a caller that draws them. Counts the next span in which the same things
 * run, and gives it with its state. False when there is none before `until_ns`.
 */
bool activity_next(struct activity *activity, int64_t until_ns, struct span *time,
		   enum activity_state *state);

/* The state at `now_ns`. */
enum activity_state activity_state(const struct activity *activity);

static inline int64_t activity_busy_ns(const struct activity_times *times)
{
	return times->state_ns[ACTIVITY_COMPUTE_ONLY] + times->state_ns[ACTIVITY_COPY_ONLY] +
	       times->state_ns[ACTIVITY_BOTH] + times->state_ns[ACTIVITY_COMM_ONLY] +
	       times->state_ns[ACTIVITY_OTHER];
}

/* When the GPU work that has been added starts and ends, and the gaps in it. All zero is none. */
struct work_extent {
	bool has_work;
	struct span time;
};

/* Takes timed work in order of its start. Returns the gap before it, which may be empty. */
static inline struct span work_extent_add(struct work_extent *extent, struct span time)
{
	if (!extent->has_work)
		*extent = (struct work_extent){ true, time };
	struct span gap = { extent->time.end_ns, extent->time.end_ns };
	if (time.start_ns > gap.end_ns)
		gap.end_ns = time.start_ns;
	if (time.end_ns > extent->time.end_ns)
		extent->time.end_ns = time.end_ns;
	return gap;
}
