/* What each entry of a PyTorch profiler trace's "traceEvents" means, in our events. */
#pragma once

#include "plugin/babeltrace2/import/batch.h"
#include "plugin/babeltrace2/import/kineto_fields.h"

#define RECENT_RECORDINGS 64

/* What the entries so far have told of their process. All zero at the start. */
struct kineto_process {
	bool profiled; /* an entry had a category that the PyTorch profiler writes */
	bool merged;   /* calls came from several processes */
	bool has_pid, has_call;
	uint64_t pid;
	char *program; /* owned */
	int64_t last_ns;
	uint64_t recordings[RECENT_RECORDINGS]; /* event records that were made up lately */
};

/* Complete events and metadata. A third of all entries are of other phases. */
static inline bool kineto_reads_phase(const char *phase, size_t length)
{
	return length == 1 && (*phase == 'X' || *phase == 'M');
}

/* False if the category that the entry has shown so far makes no use of its "args". */
bool kineto_reads_args(const struct fields *fields);

/* Adds the events of the entry in `fields`, unless it leaves a complaint there. */
void kineto_convert(struct kineto_process *process, struct fields *fields, struct batch *batch);
