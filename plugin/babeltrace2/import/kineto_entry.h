/* Converts one entry of a PyTorch profiler (Kineto) trace's "traceEvents" into cutide's events. */
#pragma once

#include "plugin/babeltrace2/import/batch.h"
#include "plugin/babeltrace2/import/kineto_fields.h"

#define RECENT_EVENT_RECORDS 64

/* An accelerator that the profiler traces, and whose categories we do not read. */
struct unread_device {
	const char *prefix, *name;
};

/* What the entries so far say about the traced process. All zero at the start. */
struct kineto_process {
	bool has_known_category; /* an entry had one that the PyTorch profiler writes */
	bool merged;		 /* calls came from several processes */
	bool has_pid, has_call;
	uint64_t pid;
	char *program;			    /* owned */
	struct event cycle;		    /* its extent, but for the type */
	const struct unread_device *unread; /* whose entries it has; NULL for none */
	bool has_work, has_counters;
	uint64_t event_records[RECENT_EVENT_RECORDS]; /* correlation ids, to avoid repeats */
};

/* Only complete events (X) and metadata (M) are read. A third of all entries have other phases. */
static inline bool kineto_reads_phase(const char *phase, size_t length)
{
	return length == 1 && (*phase == 'X' || *phase == 'M');
}

/* False if the category, if read by now, is one whose "args" are not used. */
bool kineto_reads_args(const struct fields *fields);

/* Adds the events for the entry in `fields`. A bad entry sets fields->error instead. */
void kineto_convert(struct kineto_process *process, struct fields *fields, struct batch *batch);
