/*
 * The overview: a picture of what ran when, of bounded size, that the text and HTML reports draw.
 * It has a band for each device, stream and host thread. Memory grows with the number of devices
 * and processes, and never with the number of records. A sketch is a smaller overview, of devices
 * and streams only. For every record in a trace viewer, see analysis/viewer/.
 */
#pragma once

#include "analysis/metrics/metric.h"
#include "analysis/overview/bins.h"
#include "analysis/overview/drawn_gaps.h"
#include "analysis/overview/longest.h"

/* With more records than this, only the longest are kept one by one. */
#define OVERVIEW_MAX_RECORDS 100000

/* A sketch has at most this many bins in a band, and is drawn by stream for so many devices. */
#define SKETCH_BINS 2048
#define SKETCH_DEVICES_WITH_STREAMS 2

/* What a band shows at some time, as X(CONSTANT, key, label). The page's style knows the keys. */
#define CATEGORIES(X)                                             \
	X(CATEGORY_KERNEL, "kernel", "kernel")                    \
	X(CATEGORY_H2D, "h2d", "copy to GPU")                     \
	X(CATEGORY_D2H, "d2h", "copy to host")                    \
	X(CATEGORY_COPY, "copy", "other copy")                    \
	X(CATEGORY_COMM, "comm", "communication")                 \
	X(CATEGORY_MEMSET, "memset", "memset")                    \
	X(CATEGORY_PAGING, "paging", "paging")                    \
	X(CATEGORY_STARTUP, "startup", "start-up")                \
	X(CATEGORY_WAIT, "wait", "host blocked")                  \
	X(CATEGORY_CALL, "call", "CUDA call")                     \
	X(CATEGORY_OVERHEAD, "overhead", "overhead")              \
	X(CATEGORY_RANGE, "range", "range")                       \
	X(CATEGORY_UNTRACED, "untraced", "not traced")            \
	X(CATEGORY_UNACCOUNTED, "unaccounted", "unaccounted for") \
	X(CATEGORY_COMPUTE_ONLY, "compute-only", "compute only")  \
	X(CATEGORY_BOTH, "both", "both")                          \
	X(CATEGORY_COPY_ONLY, "copy-only", "copy only")           \
	X(CATEGORY_COMM_ONLY, "comm-only", "communication only")  \
	X(CATEGORY_OTHER, "other", "other")

#define CATEGORY_CONSTANT(constant, key, label) constant,
enum category {
	CATEGORIES(CATEGORY_CONSTANT) CATEGORY_COUNT
};

extern const char *const category_keys[], *const category_labels[];

/* In the order in which they are shown. */
enum band_kind {
	BAND_DEVICE, /* the categories from "compute only" on, which never overlap; it has no bars
		      */
	BAND_STREAM,
	BAND_PAGING,
	BAND_UNTRACED, /* the gaps in a device's work in which tracing was off */
	BAND_UNACCOUNTED,
	BAND_RANGES,
	BAND_OPERATORS,
	BAND_CALLS,
};

/* A record, as far as a drawing needs it. */
struct bar {
	struct span time;
	int64_t bytes;	  /* 0 when unknown */
	int64_t delay_ns; /* of GPU work, from the start of its call; else NO_VALUE */
	const char *name;
	uint32_t buffer; /* the name that the program gave it; 0 for none */
	enum category category;
	uint32_t stack, scope;
	uint32_t call_name; /* of GPU work; 0 if it is unknown */
	uint64_t call_id;
};

struct band {
	enum band_kind kind;
	uint32_t owner;	      /* its device; for ranges and calls, its process */
	uint32_t process, id; /* of a stream or a thread */
	bool shared; /* by all the streams or threads that came after the owner's last band */
	char *label;
	struct bins bins; /* a strip for each category */
	GArray *bars;	  /* struct bar, by start */
	GArray *gaps;	  /* struct drawn_gap, by start; only a device has any */
};

struct overview {
	GPtrArray *bands;     /* struct band *: each device's, and then each process's */
	struct span all, gpu; /* of all records, and of the GPU's; empty if there are none */
	int64_t records;      /* that have times */
	int64_t bars;
	int64_t least_ns;    /* records shorter than this are only in the bins; 0 if none is */
	GPtrArray *longest;  /* struct longest_instance *; NULL in a sketch */
	GStringChunk *names; /* private: it holds the names of the bars */
};

static inline bool band_is_host(const struct band *band)
{
	return band->kind >= BAND_RANGES;
}

/* They leave their result in the report's `overview` and `sketch`. */
extern const struct metric overview_metric, sketch_metric;

/*
 * The sketch that a sweep of the whole catalog would give, but for its spans and its count, from
 * the bands (struct band) of sketches of its parts. It takes over their strips.
 */
struct overview *overview_sketch_of(const struct catalog *catalog, const GArray *bands);

void overview_free(struct overview *overview);
