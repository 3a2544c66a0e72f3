#include "plugin/cli/read/graph_error.h"

#include <babeltrace2/babeltrace.h>

static const char *component_of(const bt_error_cause *cause)
{
	switch (bt_error_cause_get_actor_type(cause)) {
	case BT_ERROR_CAUSE_ACTOR_TYPE_COMPONENT:
		return bt_error_cause_component_actor_get_component_name(cause);
	case BT_ERROR_CAUSE_ACTOR_TYPE_MESSAGE_ITERATOR:
		return bt_error_cause_message_iterator_actor_get_component_name(cause);
	default:
		return NULL;
	}
}

void graph_error_take(GError **error, enum cutide_error code, char **component)
{
	const bt_error *stack = bt_current_thread_take_error();
	uint64_t count = stack ? bt_error_get_cause_count(stack) : 0;
	const char *message = "Babeltrace2 gave no reason";
	const char *name = NULL;
	for (uint64_t i = 0; i < count && !name; i++) {
		const bt_error_cause *cause = bt_error_borrow_cause_by_index(stack, i);
		if (i == 0)
			message = bt_error_cause_get_message(cause);
		name = component_of(cause);
	}
	g_set_error_literal(error, CUTIDE_ERROR, code, message);
	if (component)
		*component = g_strdup(name);
	if (stack)
		bt_error_release(stack);
}
