/*
 * The coverage of a process: the windows of time in which it was fully traced. A watermark event
 * says that a span of time was traced, and how much work it had. The span counts only if the trace
 * has all of that work, since a ring buffer may have overwritten some. Such spans join into
 * windows, and the rest of the process's life is its pauses. A trace without watermarks has
 * neither, unless it is an import of several cycles.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/base/span.h"
#include "analysis/order/event.h"

/* Arrays of spans are sorted, disjoint and without empty ones, or NULL for none. */
struct coverage {
	GArray *windows;      /* once complete */
	int64_t watermark_ns; /* the latest */
	/* Private. */
	GHashTable *batches; /* number -> struct batch *: those of which a part is still to come */
	struct batch *last_batch; /* weak */
	guint normalize_at;
};

/* Takes every event of the process, in any order. */
void coverage_add(struct coverage *coverage, const struct event *event);

/* Adds a span that is known to be whole, and is not empty. */
void coverage_add_window(struct coverage *coverage, struct span time);

void coverage_complete(struct coverage *coverage);
void coverage_clear(struct coverage *coverage);

/* The parts of `life` that are in no window. The caller owns the result. */
GArray *coverage_pauses(const struct coverage *coverage, struct span life);

/* Adds the spans of `more` to an array, which may be NULL at first. */
void spans_unite(GArray **spans, const GArray *more);

/* The time that they share with `time`. */
int64_t spans_within_ns(const GArray *spans, struct span time);

/* The time that they share with what union_add() would add to a union. */
static inline int64_t spans_within_added_ns(const GArray *spans, struct interval_union covered,
					    struct span time)
{
	time.start_ns = MAX(time.start_ns, covered.until_ns);
	return spans ? spans_within_ns(spans, time) : 0;
}

/*
 * Whether a gap between GPU operations is unknown, and not idle. Any pause in it makes all of it
 * unknown, since work that was launched in the pause may run on long after it.
 */
static inline bool gap_is_untraced(const GArray *pauses, struct span gap)
{
	return pauses && spans_within_ns(pauses, gap) > 0;
}
