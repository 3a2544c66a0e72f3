#include "tracepoints/process/fork_gate.h"

#include <errno.h>
#include <pthread.h>

#include "tracepoints/process/clock.h"

/* Neither side waits for ever: the other may be held up by a full blocking channel or a signal. */
#define TIMEOUT_NS NS_PER_S

struct fork_gate fork_gate;

static void await_zero(atomic_int *count, uint64_t deadline_ns)
{
	int saved_errno = errno;
	while (*count > 0 && clock_now_ns() < deadline_ns)
		clock_sleep_ns(20000);
	errno = saved_errno;
}

void fork_gate_wait(atomic_int *writers)
{
	uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
	do {
		--*writers;
		await_zero(&fork_gate.forks, deadline_ns);
		++*writers;
	} while (fork_gate.forks && clock_now_ns() < deadline_ns);
}

static void close_gate(void)
{
	uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
	fork_gate.forks++;
	for (int slot = 0; slot < FORK_GATE_SLOTS; slot++)
		await_zero(&fork_gate.slots[slot].writers, deadline_ns);
}

static void open_in_parent(void)
{
	fork_gate.forks--;
}

static void open_in_child(void)
{
	fork_gate.forks = 0;
	for (int slot = 0; slot < FORK_GATE_SLOTS; slot++)
		fork_gate.slots[slot].writers = 0;
}

__attribute__((constructor)) static void fork_gate_init(void)
{
	pthread_atfork(close_gate, open_in_parent, open_in_child);
}
