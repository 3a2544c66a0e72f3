/* The piece in the making: collector.c keeps and cuts it, and collector_intake.c fills it. */
#pragma once

#include "analysis/advice/collector.h"
#include "analysis/advice/vector.h"

#define GAP_RANGES 8

struct named_span {
	struct span time;
	uint32_t name;
};

struct thread {
	uint32_t id, index;
	uint64_t piece_number; /* in which the next two hold */
	uint32_t last_step;
	int64_t free_ns;
	struct named_span ranges[GAP_RANGES]; /* the longest that began after its last step */
	unsigned range_count;
	bool drives; /* it has issued work, or waited for some */
};

struct collector {
	const struct catalog *catalog;
	const struct process *process;
	bool in_range, begun;
	piece_consumer *consume;
	void *data;
	uint32_t cap, waits;
	uint64_t piece_number;
	int64_t skipped_ns; /* outside the range, or not traced, so far */
	int64_t start_ns, trace_start_ns;
	int64_t until_ns, range_until_ns, work_until_ns;
	VECTOR(struct step) steps;
	VECTOR(struct work) works;
	VECTOR(struct paging) pagings;
	VECTOR(struct lane) lanes;
	GPtrArray *threads;	  /* struct thread *, owned, by index */
	GHashTable *thread_by_id; /* weak */
	GHashTable *lane_by_id;	  /* device, stream -> index + 1 */
	GHashTable *events;	  /* CUDA's id -> lane, step */
	GHashTable *kernels;	  /* the names of those that have run */
	struct thread *last_thread;
	uint32_t last_found;
};

struct thread *collector_thread(struct collector *collector, uint32_t id);

/* The step that is, or lies around, the call of a record. */
uint32_t collector_find_step(struct collector *collector, uint32_t thread_id, int64_t wanted_ns);

/* Makes the step that was pushed last the next of a thread. */
void collector_place_step(struct collector *collector, struct thread *thread);

/* Offers a range as the name of the time before the thread's next step. */
void thread_note_range(struct thread *thread, struct named_span range);

/* Hands the piece over if it should end before this record. */
void collector_cut_if_due(struct collector *collector, const struct record *record, int64_t now_ns);
