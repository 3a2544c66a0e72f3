/*
 * Tracks for a trace viewer (Perfetto, Trace Compass): every record as a slice that begins and ends
 * on a named row, with each device's activity and copy rates, all in order of time. A viewer keeps
 * a stack for each row, so the slices of a row must nest. One that would not goes to a further
 * lane, which is a row of its own. Memory grows with the number of rows, and not of records.
 */
#pragma once

#include "analysis/metrics/activity.h"
#include "analysis/viewer/survey.h"

/* A slice that finds no room in any lane becomes a mark. */
#define TRACKS_MAX_LANES 64
/* Past 255 levels Perfetto ends slices at the wrong times, and a mark takes a level there. */
#define TRACKS_MAX_DEPTH 254

/* Re-timed traces hold these values and labels, so entries are only ever added. */
#define SLICE_KINDS(X)                              \
	X(SLICE_NONE, 0, "none")                    \
	X(SLICE_KERNEL, 1, "kernel")                \
	X(SLICE_COMMUNICATION, 2, "communication")  \
	X(SLICE_H2D, 3, "h2d")                      \
	X(SLICE_D2H, 4, "d2h")                      \
	X(SLICE_D2D, 5, "d2d")                      \
	X(SLICE_H2H, 6, "h2h")                      \
	X(SLICE_P2P, 7, "p2p")                      \
	X(SLICE_COPY, 8, "copy")                    \
	X(SLICE_MEMSET, 9, "memset")                \
	X(SLICE_MIGRATION, 10, "migration")         \
	X(SLICE_FAULT, 11, "fault")                 \
	X(SLICE_CALL, 12, "call")                   \
	X(SLICE_BLOCKING_CALL, 13, "blocking_call") \
	X(SLICE_RANGE, 14, "range")                 \
	X(SLICE_CPU_WORK, 15, "cpu_work")           \
	X(SLICE_WAIT, 16, "wait")                   \
	X(SLICE_OVERHEAD, 17, "overhead")

/* Why something is a mark and not a slice. */
#define MARK_CAUSES(X)                 \
	X(CAUSE_INSTANT, 0, "instant") \
	X(CAUSE_UNTIMED, 1, "untimed") \
	X(CAUSE_CROWDED, 2, "crowded") \
	X(CAUSE_LOSS, 3, "loss")

enum slice_kind {
	SLICE_KINDS(ENUM_CONSTANT) SLICE_KIND_COUNT
};
enum mark_cause {
	MARK_CAUSES(ENUM_CONSTANT)
};

extern const char *const slice_kind_labels[], *const mark_cause_labels[], *const activity_labels[];

enum track_event_type {
	TRACK_BEGIN,
	TRACK_END,
	TRACK_MARK,
	TRACK_ACTIVITY,
	TRACK_TRANSFER,
	TRACK_STEP, /* a slice whose id is the number of the step that begins; 0 as one ends */
	TRACK_EVENT_TYPE_COUNT
};

/*
 * Texts live as long as the tracks and the ordering; those of groups and rows hold no control
 * characters. Numbers are 64 bits wide so that a table can write them.
 */
struct track_event {
	enum track_event_type type;
	uint32_t process; /* the catalog's; of a slice or mark */
	int64_t time_ns;
	const char *group; /* a device or a process. Equal texts have equal addresses. */
	union {
		struct {
			const char *row, *name, *short_name;
			const char *site, *stack; /* of its call; NULL for none */
			uint64_t id;		  /* shared by a begin and its end; never 0 */
			uint64_t kind;
			uint64_t resumes; /* of an end: the kind of the slice that it lay in */
			uint64_t cause;	  /* of a mark */
			/* The true length. The end of an empty slice comes 1 ns after its begin. */
			uint64_t duration_ns;
			uint64_t bytes, correlation;
			uint64_t thread; /* of GPU work, its call's */
			/* Of GPU work: when its call began, or 0 if that is unknown or later. */
			uint64_t issued_ns;
		} slice; /* marks too */
		uint64_t activity;
		struct {
			const char *row; /* names the device and the direction */
			uint64_t direction;
			uint64_t bytes_per_s; /* of the copies in progress, together */
			uint64_t total_bytes; /* of the timed copies that have ended */
		} transfer;
	};
};

typedef struct tracks Tracks;

/*
 * Takes all the records of a finished ordering, and draws the part of each that lies in the
 * survey's window. Both must outlive it.
 */
struct tracks *tracks_new(struct ordering *ordering, const struct survey *survey);
void tracks_free(struct tracks *tracks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracks, tracks_free)

/* From the first to the last thing with a time. No event comes before it. */
struct span tracks_span(const struct tracks *tracks);

/*
 * The next event, valid until the next call; NULL at the end, and with an error on failure.
 * At one time, ends come before begins.
 */
const struct track_event *tracks_next(struct tracks *tracks, GError **error);
