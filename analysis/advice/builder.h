/* The state of a model's making, shared by its GPU half and its host half. */
#pragma once

#include "analysis/advice/model.h"
#include "analysis/base/heap.h"

/* How far the GPU's clock may be from the host's. */
#define SKEW_NS 10000
/* Work that starts this long after all that it is known to need has waited for something else. */
#define STALL_NS 10000
#define WORKS_TO_SEARCH 256
/* Threads beyond so many share the slots of earlier ones. */
#define THREAD_SLOTS 64

struct lane_state {
	uint32_t tail;			/* the last work that started */
	uint32_t first_wait, last_wait; /* steps that made it wait for an event, not yet met */
	bool unjoined, unbarred;	/* it is in the list of that name */
};

struct device_state {
	uint32_t engines[ENGINE_COUNT], legacy_tail; /* works */
	VECTOR(uint32_t) unbarred; /* blocking streams with work since the legacy stream's last */
	struct interval_union engine_busy[ENGINE_COUNT];
};

struct builder {
	struct model *model;
	const struct piece *piece;
	struct lane_state *lanes;
	struct device_state *devices;
	uint32_t *thread_tails, *next_waits;
	VECTOR(uint32_t) unjoined; /* streams with work since the last wait for the device */
	uint32_t device_join;	   /* the node of that wait */
	struct heap running, returning;
	uint32_t last_ended;		      /* work */
	uint32_t last_step, latest, in_a_row; /* `latest` is the step that ends last so far */
	int64_t queued, active_until_ns;
	struct interval_union waiting;
	bool has_rivals;
	uint64_t rivals[THREAD_SLOTS];	     /* bits: threads that were in CUDA at the same time */
	uint32_t legacy_works[THREAD_SLOTS]; /* each thread's last in a legacy stream */
};

/* Each adds the nodes of one moment: a work's start, a call's start, and a waiting call's end. */
void builder_add_work(struct builder *builder, uint32_t index);
void builder_add_call(struct builder *builder, uint32_t index);
void builder_add_return(struct builder *builder, uint32_t index);

static inline uint32_t add_node(struct model *model, struct span seen, int64_t cost_ns,
				enum part part)
{
	*PUSH(model->nodes) = (struct node){ seen, model->edges.count, 0, (uint8_t)part };
	*PUSH(model->cost_ns) = cost_ns;
	return model->nodes.count - 1;
}

/* Into the last node. */
static inline uint32_t add_edge(struct model *model, uint32_t from, enum edge_kind kind,
				int64_t lag_ns)
{
	*PUSH(model->edges) = (struct edge){ from, (uint8_t)kind, LATENCY_NONE };
	*PUSH(model->lag_ns) = lag_ns;
	model->nodes.at[model->nodes.count - 1].edge_count++;
	return model->edges.count - 1;
}

/* Where the two overlapped, they keep that overlap in place of a latency. */
static inline uint32_t add_latent_edge(struct model *model, uint32_t from, enum edge_kind kind,
				       enum latency latency)
{
	int64_t distance_ns = model->nodes.at[model->nodes.count - 1].seen.start_ns -
			      model->nodes.at[from].seen.end_ns;
	uint32_t edge = add_edge(model, from, kind, MIN(distance_ns, 0));
	if (distance_ns >= 0)
		model->edges.at[edge].latency = (uint8_t)latency;
	return edge;
}

static inline struct heap_entry by_time(int64_t time_ns, uint32_t index)
{
	return (struct heap_entry){ { (uint64_t)time_ns, 0 }, index };
}

/* The last work of a stream that was issued before a step, if it is not long past. */
static inline uint32_t work_before(const struct builder *builder, struct stream_point point)
{
	uint32_t index = point.lane == NONE ? NONE : builder->lanes[point.lane].tail;
	for (int i = 0; index != NONE && i < WORKS_TO_SEARCH; i++) {
		uint32_t step = builder->piece->works[index].step;
		if (step < point.step || step >= EARLIER)
			return index;
		index = builder->model->works[index].previous;
	}
	return NONE;
}

static inline int64_t seen_ready_ns(const struct model *model, uint32_t node)
{
	int64_t ready_ns = model->piece->time.start_ns;
	FOR_EACH_EDGE(model, node, edge)
	ready_ns = MAX(ready_ns, model->nodes.at[model->edges.at[edge].from].seen.end_ns);
	return ready_ns;
}

static inline bool holds_its_call(const struct piece *piece, const struct step *step)
{
	if (step->work_count == 0 || step->kind == CALL_LAUNCH)
		return false;
	if (step->blocking)
		return piece->works[step->first_work].time.start_ns < step->time.end_ns;
	return step->kind == CALL_PREFETCH &&
	       piece->works[step->last_work].time.end_ns <= step->time.end_ns;
}

/* Whether a work lies in a thread's way only because threads share the legacy stream. */
static inline bool is_rivals_work(const struct builder *builder, uint32_t index, uint32_t thread)
{
	const struct piece *piece = builder->piece;
	const struct work *work = index == NONE ? NULL : &piece->works[index];
	return work && work->step < EARLIER && piece->lanes[work->lane].kind == STREAM_LEGACY &&
	       builder->rivals[thread % THREAD_SLOTS] >>
			       piece->steps[work->step].thread % THREAD_SLOTS &
		       1;
}
