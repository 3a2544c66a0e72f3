/*
 * The stack of ranges that are open on one thread, outermost first, and the scope that they form.
 */
#pragma once

#include <glib.h>

#include "analysis/order/scopes.h"

/* Ranges nested deeper than this are timed, but own no work. */
#define MAX_OPEN_RANGES 256

struct open_range {
	uint64_t id;	/* of one that an end event will close; else 0 */
	int64_t end_ns; /* of one whose end is known; else INT64_MAX */
	uint32_t name;
	enum range_kind kind;
	uint32_t scope; /* private */
};

/* All zero is an empty stack. */
struct range_stack {
	GArray *open;
	uint32_t base; /* the scope that the cached ones lie in */
	guint cached;  /* how many of the open ranges have their scope worked out */
};

static inline guint range_stack_depth(const struct range_stack *stack)
{
	return stack->open ? stack->open->len : 0;
}

static inline struct open_range *range_stack_at(const struct range_stack *stack, guint index)
{
	return &g_array_index(stack->open, struct open_range, index);
}

void range_stack_clear(struct range_stack *stack);

/* Drops the ranges whose known end has come. */
void range_stack_expire(struct range_stack *stack, int64_t now_ns);

/* False if the stack is full. */
bool range_stack_push(struct range_stack *stack, struct open_range range);

/* The scope inside all of the open ranges, which themselves lie inside `base`. */
uint32_t range_stack_scope(struct range_stack *stack, struct scopes *scopes, uint32_t base);

/* Closes a range, at any depth. Returns the scope around it. */
uint32_t range_stack_close(struct range_stack *stack, struct scopes *scopes, uint32_t base,
			   uint64_t id);
