/*
 * Keeps fork() and our tracepoints apart. At exit LTTng-UST waits for every thread that is inside a
 * tracepoint, so a child that was forked while another thread was in one would never end.
 */
#pragma once

void fork_gate_enter(void);
void fork_gate_leave(void);

/* Writes an event if a session wants it. The arguments are evaluated only then. */
#define EMIT(provider, event, ...)                                             \
	do {                                                                   \
		if (lttng_ust_tracepoint_enabled(provider, event)) {           \
			fork_gate_enter();                                     \
			lttng_ust_do_tracepoint(provider, event, __VA_ARGS__); \
			fork_gate_leave();                                     \
		}                                                              \
	} while (0)
