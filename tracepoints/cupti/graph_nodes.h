/*
 * The stack that captured each node of a CUDA graph. Only CUPTI's callbacks tell which node a call
 * made, and which nodes an instance has, so the subscription is held while such calls are made.
 */
#pragma once

#include <stddef.h>

#include "tracepoints/gate/target.h"

/* Makes a call. Nodes that it adds to a graph get that stack, and copies that of their original. */
int graph_nodes_call(const struct target *target, void *words[CALL_WORDS], uint64_t stack_id);

/* After a captured call the subscription is kept for the next, until this. Any thread may call. */
void graph_nodes_stop_listening(void);

/* Defines that node, if it needs that, before its work is written. The rest need buffers_lock(). */
void graph_nodes_use(uint64_t node, uint64_t time_ns);

/* Has each node defined again at its next use. Returns about how many bytes that took last time. */
size_t graph_nodes_repeat(void);

/* For when CUPTI is finalized, and may number nodes anew. */
void graph_nodes_forget(void);
