/*
 * The catalog: all that a trace defines and says about itself. That is its processes, threads,
 * devices, streams, names and stacks, and what was lost. It is complete once ordering_finish() has
 * returned. Texts are NULL, and numbers 0, where the trace does not say.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/base/span.h"
#include "analysis/order/addresses.h"
#include "analysis/order/coverage.h"
#include "analysis/order/event.h"
#include "analysis/order/names.h"
#include "analysis/order/scopes.h"
#include "analysis/order/stacks.h"
#include "tracepoints/events/names.h"

/* A physical device, by host and UUID. Without a UUID it belongs to one process. */
struct device {
	uint32_t index;
	uint32_t ordinal;		     /* as the first of its processes numbers it */
	const struct process *first_process; /* weak */
	const char *label; /* unique: "GPU 0", with a rank, a host or a pid if that is not enough */
	const char *name, *uuid, *link;
	uint64_t link_bytes_per_s, memory_bytes_per_s, memory_bytes;
	uint64_t multiprocessors, copy_engines, integrated, compute_major, compute_minor;
	uint64_t calibration[CALIBRATION_COUNT];
	GArray *pauses; /* struct span: those of any of its processes; NULL for none */
	uint32_t users; /* processes */
	bool used;	/* some record has it; the complete catalog lists no others */
};

struct stream {
	uint32_t id, ordinal;
	enum stream_kind kind;
	int64_t priority;
};

struct notice {
	enum notice_kind kind;
	const char *text;
};

/* A kernel that the tracer saw still running. CUPTI holds back later records until it ends. */
struct unfinished {
	struct span seen;
	uint32_t name; /* pass it through names_resolve() */
	uint32_t correlation, ordinal, stream;
};

struct process {
	uint32_t index;
	uint64_t id; /* as in its events */
	uint64_t pid;
	const char *label; /* unique: the program, with a rank or a pid if that is not enough */
	const char *program, *host, *rank;
	uint64_t world_size; /* how many ranks its job has */
	uint64_t clock;	     /* the same for the processes of one imported file */
	const char *source;  /* the tracer; NULL if the process only annotated */
	int64_t base_ns;
	struct span life; /* all of its timed records, its start and its end; start > end if none */
	bool started, ended; /* the trace has those events */
	bool has_calls, has_work, has_steps, has_stacks;
	bool watched;	 /* the trace says when tracing was on, so `pauses` is known */
	unsigned starts; /* more than one if it called exec() */
	enum ending_kind ending;
	uint8_t code;			  /* of that ending */
	uint64_t work_written, work_read; /* kernels, copies and memsets: by its end, and here */
	bool is_cycle;			  /* cycles.h may join it with others, by what follows */
	struct {
		struct span time; /* without the base */
		CYCLE_FIELDS(WIDE_MEMBER)
	} cycle;
	struct process *whole; /* weak: the process that it is a later cycle of; else NULL */
	struct coverage coverage;
	GArray *pauses;	      /* struct span; NULL for none */
	GArray *unfinished;   /* struct unfinished, of the bridge's last look, by launch; or NULL */
	GHashTable *threads;  /* system id -> const char *name */
	GHashTable *streams;  /* id -> struct stream * */
	GHashTable *ordinals; /* its number for a device -> struct device *, weak */
	GPtrArray *devices;   /* struct device *, weak: those that its records use */
	GHashTable *series;   /* see series.h; or NULL */
	GArray *notices;      /* struct notice, each once */
	unsigned notice_kinds; /* a bit for each enum notice_kind among them */
	/* Private. */
	bool work_from_lttng;
	struct device *last_device;
	uint32_t last_ordinal;
};

struct losses {
	int64_t discarded_events; /* that LTTng had no room for */
	int64_t discarded_packets;
	int64_t uncounted_gaps;	 /* times that something was lost without knowing how much */
	int64_t dropped_records; /* that the tracer lost before LTTng */
	int64_t unmatched_edges; /* range begins with no end, and ends with no begin */
	int64_t too_deep;	 /* ranges past the limit of nesting, which own no work */
	int64_t undefined_names;
	int64_t grouped_names; /* names that each stand for many, which were past the limit */
	int64_t too_varied;    /* ranges past the limit of scopes, which own no work */
	int64_t off_clock;     /* GPU work left untimed: over 1 s earlier than its call */
};

struct catalog {
	struct names *names;
	struct scopes *scopes;
	struct stacks *stacks;
	struct addresses *addresses;
	GPtrArray *processes; /* struct process *, by index; sorted by rank, host and pid */
	GPtrArray *arrivals;  /* struct process *, owned, in the order met; later cycles too */
	GPtrArray *devices;   /* struct device *, by index; sorted by first process and ordinal */
	struct losses losses;
	int64_t events;		   /* of ours, definitions included */
	unsigned record_types;	   /* a RECORD_BIT() for each that its events have */
	int64_t first_activity_ns; /* the first timed kernel, copy or memset; else any record */
	bool has_timed_work;
	uint32_t highest_stream; /* the highest id of a stream with work */
	/* Private. */
	GHashTable *process_by_id;
	struct process *last_process;
	GPtrArray *device_definitions;
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* The process with that id, which is added if it is new. */
struct process *catalog_get_or_add_process(struct catalog *catalog, uint64_t id);

/* Give it every event. Returns true if that was only a definition or a notice, with no record. */
bool catalog_define(struct catalog *catalog, struct process *process, const struct event *event);

/* Adds a notice, unless the process has it. Its text must last as long as the catalog. */
void process_add_notice(struct process *process, struct notice notice);

/* The device that the process knows by that number, which is added if it is new. */
struct device *catalog_get_or_add_device(struct catalog *catalog, struct process *process,
					 uint32_t ordinal);

/*
 * Joins the cycles of a process, merges the devices that are the same, and sorts and labels both.
 * Until then a process's index is its place in `arrivals`.
 */
void catalog_complete(struct catalog *catalog);

/*
 * NULL if all processes are known to share a clock, or are likely to. Else the start of a warning,
 * which the caller owns.
 */
char *catalog_clocks(const struct catalog *catalog);

static inline struct process *catalog_process(const struct catalog *catalog, uint32_t index)
{
	return catalog->processes->pdata[index];
}

static inline struct process *catalog_arrival(const struct catalog *catalog, uint32_t index)
{
	return catalog->arrivals->pdata[index];
}

static inline struct device *catalog_device(const struct catalog *catalog, uint32_t index)
{
	return catalog->devices->pdata[index];
}

static inline bool processes_share_clock(const struct process *a, const struct process *b)
{
	return a == b || (a->clock && a->clock == b->clock) ||
	       (a->host && g_strcmp0(a->host, b->host) == 0);
}

/* Such a trace is of a few steps of a PyTorch program, and has its operators. */
static inline bool process_is_from_pytorch_profiler(const struct process *process)
{
	return g_strcmp0(process->source, SOURCE_PYTORCH) == 0;
}

static inline bool process_noticed(const struct process *process, enum notice_kind kind)
{
	return (process->notice_kinds >> kind & 1) != 0;
}
