/* The issue pass's private state: issue_work.c takes the GPU's work, and issue_pass.c the rest. */
#pragma once

#include "analysis/base/pair_cache.h"
#include "analysis/order/issue_pass.h"
#include "analysis/order/time_key.h"

/* Work that ends this long after the wait for it has returned shows that the clocks disagree. */
#define SKEW_NS 20000
#define OPEN_LAUNCHES 8
/* A blocking copy starts within this of its call, once it has prepared its host memory. */
#define MAX_COPY_DELAY_NS 500000

struct process_state {
	uint32_t arrival;
	int64_t end_ns;	 /* of its latest call or work; 0 for none */
	struct clue run; /* the latest work, to which more may be added */
	bool has_run;
	/* Launches with no work, while a call made inside one may yet turn out to have it. */
	struct clue launches[OPEN_LAUNCHES];
	unsigned launch_count;
	int64_t late_launches, last_launch_ns; /* of those with no work, after all work so far */
	int64_t unnumbered; /* kernels with no correlation id, which any launch may have made */
	uint32_t device;    /* of the latest work */
	uint32_t holds[HOLD_EARLIER_WORK];	   /* how many were queued, by enum hold */
	uint32_t cleared_holds[HOLD_EARLIER_WORK]; /* those of them that are known to be over */
	uint32_t holds_at_work[HOLD_EARLIER_WORK]; /* those that came before the latest work */
	int64_t missing_ns;			   /* for the next clue */
	int64_t work_end_ns, least_delay_ns;
	int64_t call_work_end_ns; /* of the work of the call that comes next */
	int64_t queued_ns;	  /* and how long that call waited for earlier work */
	struct span copy_call;	  /* the latest that is a HOLD_COPY_CALL */
	unsigned captures;	  /* that have begun and not ended */
	bool traces_captures, has_all_queries;
	bool drained; /* no work from before the trace is left */
	bool issued;  /* work or a launch came after the latest wait */
	bool clock_leads;
};

struct issue_pass {
	struct catalog *catalog;
	struct sorter *clues;
	sorted_consumer *emit;
	void *data;
	struct process_state *processes;
	struct process_facts *facts;
	GPtrArray *pollers; /* by process, a table: thread -> struct poller *, owned */
	struct pair_cache cache;
};

void issue_add_work(struct issue_pass *pass, const struct record *work);

/* Settles the launches that ended by the start of a call, or have that call and its work inside. */
void issue_close_launches(struct issue_pass *pass, uint32_t process, uint32_t thread,
			  int64_t call_ns);

static inline void add_clue(struct issue_pass *pass, const struct clue *clue)
{
	sorter_add(pass->clues,
		   (struct sort_key){ ~time_order(clue_time_ns(clue)),
				      (uint64_t)clue->type << 32 | clue->process },
		   clue);
}

static inline struct clue clue_of(const struct record *record, enum clue_type type, uint32_t device)
{
	return (struct clue){ .time = record->time,
			      .issued_ns = NEVER,
			      .missing_ns = NEVER,
			      .process = record->process,
			      .device = device,
			      .thread = record->thread,
			      .scope = record->scope,
			      .type = (uint8_t)type,
			      .hold = HOLD_NONE,
			      .role = record->type == RECORD_CALL ? record->api.role : 0 };
}

/* The first kind of hold that was queued after those in `known`. */
static inline enum hold hold_since(const struct process_state *state, const uint32_t *known)
{
	for (enum hold hold = 0; hold < HOLD_EARLIER_WORK; hold++)
		if (state->holds[hold] > MAX(known[hold], state->cleared_holds[hold]))
			return hold;
	return HOLD_NONE;
}

static inline void end_run(struct issue_pass *pass, struct process_state *state)
{
	if (state->has_run)
		add_clue(pass, &state->run);
	state->has_run = false;
}
