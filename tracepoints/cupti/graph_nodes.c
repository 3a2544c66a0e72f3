#include "tracepoints/cupti/graph_nodes.h"

#include <errno.h>
#include <pthread.h>

#include "tracepoints/cupti/subscription.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"
#include "tracepoints/stacks/stacks.h"

/* A set-associative cache, since nodes are destroyed while we do not listen. */
#define SETS 65521
#define WAYS 8
#define EVENT_BYTES 52

static struct node {
	uint64_t id, stack_id;
	uint32_t era;	     /* it is void unless this is `era` */
	uint32_t touched_in; /* the `repetition` in which it was last made, copied or used */
	uint32_t defined_in;
} nodes[WAYS][SETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t era = 1, repetition = 1;
static size_t defined_bytes;
static _Thread_local uint64_t capturing_stack;

/* An id is the graph's number and the node's, so the nodes of a graph are neighbours. */
static size_t set_of(uint64_t id)
{
	return ((id >> 32) * 2654435761U + (uint32_t)id) % SETS;
}

static struct node *find(uint64_t id)
{
	size_t set = set_of(id);
	for (size_t way = 0; way < WAYS && nodes[way][set].era == era; way++) {
		if (nodes[way][set].id == id) {
			nodes[way][set].touched_in = repetition;
			return &nodes[way][set];
		}
	}
	return NULL;
}

static void add(uint64_t id, uint64_t stack_id)
{
	size_t set = set_of(id);
	struct node *place = &nodes[0][set];
	for (size_t way = 1; way < WAYS && place->era == era && place->id != id; way++) {
		struct node *node = &nodes[way][set];
		if (node->era != era || node->id == id || node->touched_in < place->touched_in)
			place = node;
	}
	*place = (struct node){ id, stack_id, era, repetition };
}

static void on_node(CUpti_CallbackId callback, const void *data)
{
	const CUpti_GraphData *graph = ((const CUpti_ResourceData *)data)->resourceDescriptor;
	bool cloned = callback == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
	uint64_t id, original_id = 0;
	if ((!cloned && !capturing_stack) ||
	    cupti.GetGraphNodeId(graph->node, &id) != CUPTI_SUCCESS ||
	    (cloned && cupti.GetGraphNodeId(graph->originalNode, &original_id) != CUPTI_SUCCESS))
		return;
	if (!cloned)
		stacks_keep(capturing_stack);
	pthread_mutex_lock(&lock);
	const struct node *original = cloned ? find(original_id) : NULL;
	if (original || !cloned)
		add(id, original ? original->stack_id : capturing_stack);
	pthread_mutex_unlock(&lock);
}

int graph_nodes_call(const struct target *target, void *words[CALL_WORDS], uint64_t stack_id)
{
	int saved_errno = errno;
	bool subscribed = subscription_take();
	if (subscribed) {
		subscription_listen(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
				    on_node);
		if (stack_id)
			subscription_listen(CUPTI_CB_DOMAIN_RESOURCE,
					    CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, on_node);
	}
	errno = saved_errno;
	capturing_stack = stack_id;
	int result = target_call(target, words);
	capturing_stack = 0;
	saved_errno = errno;
	if (subscribed && target->role != ROLE_COPY_GRAPH)
		subscription_keep(true);
	if (subscribed)
		subscription_release();
	errno = saved_errno;
	return result;
}

void graph_nodes_stop_listening(void)
{
	int saved_errno = errno;
	subscription_keep(false);
	errno = saved_errno;
}

void graph_nodes_use(uint64_t id, uint64_t time_ns)
{
	pthread_mutex_lock(&lock);
	struct node *node = find(id);
	uint64_t stack_id = node && node->defined_in != repetition ? node->stack_id : 0;
	if (node)
		node->defined_in = repetition;
	pthread_mutex_unlock(&lock);
	if (!stack_id)
		return;
	stacks_use(stack_id);
	EMIT(cutide, graph_node, .time_ns = time_ns ?: clock_now_ns(), .graph_node = id,
	     .stack_id = stack_id);
	defined_bytes += EVENT_BYTES;
}

size_t graph_nodes_repeat(void)
{
	pthread_mutex_lock(&lock);
	repetition++;
	pthread_mutex_unlock(&lock);
	size_t bytes = defined_bytes;
	defined_bytes = 0;
	return bytes;
}

void graph_nodes_forget(void)
{
	pthread_mutex_lock(&lock);
	era++;
	pthread_mutex_unlock(&lock);
}
