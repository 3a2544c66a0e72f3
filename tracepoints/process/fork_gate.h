/*
 * The fork gate: makes fork() wait until no thread is inside one of our tracepoints, and the
 * reverse. At exit LTTng-UST waits for every thread that is inside a tracepoint, so a child that
 * was forked while another thread was in one would never end.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "tracepoints/process/cancellation.h"

/* A prime, so that threads spread over the slots although their stacks are evenly spaced. */
#define FORK_GATE_SLOTS 61

/* Private. Threads count themselves on different cache lines, so as not to slow each other. */
extern __attribute__((visibility("hidden"))) struct fork_gate {
	atomic_int forks;
	struct {
		_Alignas(64) atomic_int writers;
	} slots[FORK_GATE_SLOTS];
} fork_gate;

void fork_gate_wait(atomic_int *writers);

/* The same for longer work, which may write events. One at a time; another thread may end it. */
void fork_gate_begin_work(void);
void fork_gate_end_work(void);

static inline atomic_int *fork_gate_enter(void)
{
	/* The stack's address picks the slot: it is cheaper to get than anything thread-local. */
	uintptr_t page = (uintptr_t)__builtin_frame_address(0) >> 12;
	atomic_int *writers = &fork_gate.slots[page % FORK_GATE_SLOTS].writers;
	++*writers;
	if (fork_gate.forks)
		fork_gate_wait(writers);
	return writers;
}

/*
 * Writes an event if a session wants it. The arguments are evaluated only then. LTTng-UST calls
 * write() whenever a packet is full.
 */
#define EMIT_PAYLOAD(provider, event, ...)                                   \
	do {                                                                 \
		if (lttng_ust_tracepoint_enabled(provider, event)) {         \
			int cancel_state_ = cancellation_disable();          \
			atomic_int *writers = fork_gate_enter();             \
			struct provider##_##event payload_ = __VA_ARGS__;    \
			lttng_ust_do_tracepoint(provider, event, &payload_); \
			--*writers;                                          \
			cancellation_restore(cancel_state_);                 \
		}                                                            \
	} while (0)

/* The same with initializers for the members of the payload, as in `.count = 3`. */
#define EMIT(provider, event, ...) EMIT_PAYLOAD(provider, event, { __VA_ARGS__ })
