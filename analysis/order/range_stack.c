#include "analysis/order/range_stack.h"

static void remove_at(struct range_stack *stack, guint index)
{
	g_array_remove_index(stack->open, index);
	stack->cached = MIN(stack->cached, index);
}

void range_stack_clear(struct range_stack *stack)
{
	g_clear_pointer(&stack->open, g_array_unref);
}

void range_stack_expire(struct range_stack *stack, int64_t now_ns)
{
	for (guint i = range_stack_depth(stack); i-- > 0;)
		if (range_stack_at(stack, i)->end_ns <= now_ns)
			remove_at(stack, i);
}

bool range_stack_push(struct range_stack *stack, struct open_range range)
{
	if (range_stack_depth(stack) == MAX_OPEN_RANGES)
		return false;
	if (!stack->open)
		stack->open = g_array_new(false, false, sizeof(range));
	g_array_append_val(stack->open, range);
	return true;
}

static uint32_t scope_of_first(struct range_stack *stack, struct scopes *scopes, uint32_t base,
			       guint count)
{
	if (base != stack->base)
		*stack = (struct range_stack){ stack->open, base, 0 };
	for (; stack->cached < count; stack->cached++) {
		struct open_range *range = range_stack_at(stack, stack->cached);
		uint32_t parent = stack->cached ? range[-1].scope : base;
		range->scope = scopes_enter(scopes, parent, range->name, range->kind);
	}
	return count ? range_stack_at(stack, count - 1)->scope : base;
}

uint32_t range_stack_scope(struct range_stack *stack, struct scopes *scopes, uint32_t base)
{
	return scope_of_first(stack, scopes, base, range_stack_depth(stack));
}

uint32_t range_stack_close(struct range_stack *stack, struct scopes *scopes, uint32_t base,
			   uint64_t id)
{
	for (guint i = range_stack_depth(stack); i-- > 0;) {
		if (range_stack_at(stack, i)->id == id) {
			uint32_t around = scope_of_first(stack, scopes, base, i);
			remove_at(stack, i);
			return around;
		}
	}
	return range_stack_scope(stack, scopes, base);
}
