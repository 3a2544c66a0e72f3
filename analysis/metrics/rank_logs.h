/*
 * The logs of a rank: when each of its collectives ran, and what it had done by then. A rank is one
 * process's use of one device, so ranks can share a GPU and a process can be several. It has a log
 * for each communicator and kind of collective. Summaries hold the logs, and matching.h compares
 * those of different ranks.
 *
 * A rank keeps at most MAX_LOGGED collectives. Past that it keeps a sample which other ranks pick
 * too: some by their number, in case clocks differ, and some by their time, in case numbers do.
 */
#pragma once

#include "analysis/table/report.h"

#define MAX_LOGGED 4096
#define NO_STEP (-1)

/* What a rank did outside its collectives. Each instant counts as the first of these that fits. */
enum pastime {
	PASTIME_COMPUTE,
	PASTIME_COPY, /* memsets too */
	PASTIME_IDLE, /* none of its work ran, not even a collective */
	PASTIME_COUNT
};

/* All members are int64_t, so that one loop can store them. */
struct logged {
	int64_t number; /* in its log: the communicator's own count if the trace has that */
	int64_t end_ns, duration_ns, bytes;
	int64_t step;			 /* in which it was launched, or NO_STEP */
	int64_t spent_ns[PASTIME_COUNT]; /* from the rank's first work until it started */
};

struct log_row {
	struct row row; /* of the device */
	int64_t process, communicator, kind, group_size;
	int64_t count;	  /* of collectives, those that were not kept included */
	bool named_steps; /* `step` is from the name, as in ProfilerStep#7; else it counts from 1 */
	const char *packed;
};

/* The figures of the table `overlap`, for a rank that shares its device. */
struct share_row {
	struct row row; /* of the device */
	int64_t process, span_ns, compute_ns, comm_ns, comm_hidden_ns, idle_ns;
};

extern const struct table_def log_table, share_table;

/* The collectives of a log, as struct logged in order of their end. The caller owns the array. */
GArray *log_unpack(const struct log_row *log);
