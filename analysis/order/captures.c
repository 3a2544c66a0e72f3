#include "analysis/order/captures.h"

#include "analysis/base/pair_table.h"

struct captures {
	uint32_t processes, nodes;
	GHashTable *stacks[]; /* by process: node -> its stack; NULL for none */
};

struct captures *captures_new(uint32_t processes)
{
	struct captures *captures = g_malloc0(sizeof(*captures) + processes * sizeof(GHashTable *));
	captures->processes = processes;
	return captures;
}

void captures_free(struct captures *captures)
{
	for (uint32_t i = 0; i < captures->processes; i++)
		g_clear_pointer(&captures->stacks[i], g_hash_table_unref);
	g_free(captures);
}

static uint32_t stack_of(const struct captures *captures, uint32_t process, uint64_t node)
{
	GHashTable *stacks = node ? captures->stacks[process] : NULL;
	return stacks ? GPOINTER_TO_UINT(g_hash_table_lookup(stacks, (void *)node)) : 0;
}

uint32_t captures_stack(const struct captures *captures, const struct record *work)
{
	return stack_of(captures, work->process, work->graph_node);
}

void captures_add(struct captures *captures, const struct record *node)
{
	uint64_t original = node->node.original_node;
	uint32_t stack = original ? stack_of(captures, node->process, original) : node->stack;
	if (!stack || captures->nodes == MAX_CAPTURED_NODES)
		return;
	GHashTable **stacks = &captures->stacks[node->process];
	*stacks = *stacks ?: pair_table_new(NULL);
	captures->nodes +=
		g_hash_table_insert(*stacks, (void *)node->graph_node, GUINT_TO_POINTER(stack));
}
