#include "analysis/order/call_role.h"

#include <glib.h>

/* The first pattern that matches decides. */
static const struct {
	const char *pattern;
	enum call_role role;
} roles[] = {
	{ "DeviceSynchronize*", CALL_ROLE_DEVICE_WAIT },
	{ "CtxSynchronize*", CALL_ROLE_DEVICE_WAIT },
	{ "ThreadSynchronize*", CALL_ROLE_DEVICE_WAIT },
	{ "StreamSynchronize*", CALL_ROLE_STREAM_WAIT },
	{ "EventSynchronize*", CALL_ROLE_EVENT_WAIT },
	{ "StreamQuery", CALL_ROLE_QUERY },
	{ "EventQuery", CALL_ROLE_QUERY },
	{ "StreamBeginCapture*", CALL_ROLE_CAPTURE_BEGIN },
	{ "StreamEndCapture*", CALL_ROLE_CAPTURE_END },
	{ "GraphInstantiate*", CALL_ROLE_INSTANTIATE },
	{ "GraphExecUpdate*", CALL_ROLE_INSTANTIATE },
	{ "GraphLaunch*", CALL_ROLE_GRAPH_LAUNCH },
	{ "LaunchHostFunc*", CALL_ROLE_HOST_FUNCTION },
	{ "StreamAddCallback*", CALL_ROLE_HOST_FUNCTION },
	{ "*WaitEvent*", CALL_ROLE_EVENT_HOLD },
	{ "StreamWaitValue*", CALL_ROLE_VALUE_HOLD },
	{ "StreamBatchMemOp*", CALL_ROLE_VALUE_HOLD },
	{ "WaitExternalSemaphores*", CALL_ROLE_VALUE_HOLD },
	{ "*FreeAsync*", CALL_ROLE_POOL_FREE },
	{ "Memcpy*Symbol*", CALL_ROLE_SYMBOL_COPY },
};

enum call_role call_role_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
		if (g_pattern_match_simple(roles[i].pattern, name))
			return roles[i].role;
	return CALL_ROLE_NONE;
}
