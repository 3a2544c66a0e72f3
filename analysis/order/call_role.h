/*
 * The role of a call: what its name says about the work around it, beyond its enum call_kind. The
 * ordering stage needs it to tell which launches should have run, and why a GPU stood still.
 */
#pragma once

enum call_role {
	CALL_ROLE_NONE,
	CALL_ROLE_DEVICE_WAIT,
	CALL_ROLE_STREAM_WAIT,
	CALL_ROLE_EVENT_WAIT,
	CALL_ROLE_QUERY, /* asks whether a stream or an event is done */
	CALL_ROLE_CAPTURE_BEGIN,
	CALL_ROLE_CAPTURE_END,
	CALL_ROLE_INSTANTIATE,
	CALL_ROLE_GRAPH_LAUNCH,
	CALL_ROLE_HOST_FUNCTION, /* queues one in a stream */
	CALL_ROLE_EVENT_HOLD,	 /* makes a stream wait for an event */
	CALL_ROLE_VALUE_HOLD,	 /* makes it wait for a value in memory, or for another API */
	CALL_ROLE_POOL_FREE,	 /* the next wait may give the memory back to the system */
	CALL_ROLE_SYMBOL_COPY,	 /* it may first load the symbol's module */
};

/* Takes a name without its "cuda", "cu" or "hip". */
enum call_role call_role_of(const char *name);
