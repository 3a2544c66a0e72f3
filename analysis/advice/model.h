/*
 * What waited for what in a piece, as a graph. A node starts when every edge into it allows: at the
 * end of the edge's source plus the edge's lag, but never before that source starts. Edges run only
 * from earlier nodes, so one pass replays the piece. docs/advice.md explains the edges.
 *
 *   step:  call ─────────────────────► return ─► next call        only a step that can wait has
 *             └─► [staging] ─► work ─► join ─┘                    a join and a return
 */
#pragma once

#include "analysis/advice/piece.h"
#include "analysis/advice/vector.h"

/* The make-up of the critical path. */
enum part {
	PART_COMPUTE,
	PART_COPY,
	PART_COMMUNICATION,
	PART_HOST,
	PART_LATENCY,
	PART_COUNT
};

enum edge_kind {
	EDGE_HOST,   /* its lag is the program's own time between two calls */
	EDGE_ISSUE,  /* from a call to its work */
	EDGE_ORDER,  /* of a stream, or by an event */
	EDGE_LEGACY, /* between the legacy stream and a blocking one, or two threads that share it
		      */
	EDGE_ENGINE, /* one copy engine, or all multiprocessors, in turn */
	EDGE_WAIT,   /* from a join to a return */
};

/* The lag of such an edge is not its own in the trace, but the mean of its class. */
enum latency {
	LATENCY_LAUNCH,	      /* from the return of a call to its kernel's start on an idle GPU */
	LATENCY_COPY,	      /* the same for other work */
	LATENCY_NEXT_KERNEL,  /* from a kernel to the next that was queued */
	LATENCY_NEXT_NODE,    /* the same in a graph */
	LATENCY_NEXT_COPY,    /* from a copy to the next in the same direction */
	LATENCY_OTHER_ENGINE, /* between other work */
	LATENCY_WAKE,	      /* from the end of the work to the return of a wait */
	LATENCY_COUNT,
	LATENCY_NONE = LATENCY_COUNT
};

struct edge {
	uint32_t from;
	uint8_t kind, latency;
};

struct node {
	struct span seen; /* in the trace. It goes into costs and means, never into a replay */
	uint32_t first_edge, edge_count;
	uint8_t part;
};

/* Where a step is in the graph. All but the last two are indexes, or NONE. */
struct step_nodes {
	uint32_t call, join, resume; /* `resume` is its return if it has one, else its call */
	uint32_t gap_edge, wait_edge;
	uint32_t previous, next; /* steps, in its thread or across a hand-over to another */
	uint32_t prior_work;	 /* the last that was issued by the steps before it */
	int64_t idle_ns;	 /* up to its start, with no work running and no thread in a call */
	bool maps_pages;	 /* it waited for a prefetch */
};

struct work_nodes {
	uint32_t node;
	uint32_t gate;	   /* where its edges arrive: its staging if its call blocks, else `node` */
	uint32_t previous; /* work, in its stream */
};

struct model {
	const struct piece *piece;
	VECTOR(struct node) nodes; /* the first is the start of the piece */
	VECTOR(struct edge) edges;
	VECTOR(int64_t) cost_ns; /* by node */
	VECTOR(int64_t) lag_ns;	 /* by edge */
	struct step_nodes *steps;
	struct work_nodes *works;
	int64_t latency_ns[LATENCY_COUNT];
	int64_t issue_ns; /* of a typical call that issues work and does not wait */
	int64_t best_case_ns;
};

/* Replaces whatever the model held. All zero is an empty one. */
void model_build(struct model *model, const struct piece *piece);
void model_clear(struct model *model);

#define FOR_EACH_EDGE(model, node, edge)                                        \
	for (uint32_t edge = (model)->nodes.at[node].first_edge,                \
		      edge##_end = (edge) + (model)->nodes.at[node].edge_count; \
	     (edge) < edge##_end; (edge)++)
