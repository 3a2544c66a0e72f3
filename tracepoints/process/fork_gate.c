#include "tracepoints/process/fork_gate.h"

#include <errno.h>
#include <pthread.h>

#include "tracepoints/process/clock.h"

/* Neither side waits for ever: the other may be held up by a full blocking channel or a signal. */
#define TIMEOUT_NS NS_PER_S

struct fork_gate fork_gate;
/* The outer gate closes first, so that the work within can still write its events. */
static atomic_int outer_forks, workers;

static void await_zero(atomic_int *count, uint64_t deadline_ns)
{
	int saved_errno = errno;
	while (*count > 0 && clock_now_ns() < deadline_ns)
		clock_sleep_ns(20000);
	errno = saved_errno;
}

static void give_way(atomic_int *inside, atomic_int *forks)
{
	uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
	do {
		--*inside;
		await_zero(forks, deadline_ns);
		++*inside;
	} while (*forks && clock_now_ns() < deadline_ns);
}

void fork_gate_wait(atomic_int *writers)
{
	give_way(writers, &fork_gate.forks);
}

void fork_gate_begin_work(void)
{
	workers++;
	if (outer_forks)
		give_way(&workers, &outer_forks);
}

void fork_gate_end_work(void)
{
	workers--;
}

static void close_gate(void)
{
	outer_forks++;
	await_zero(&workers, clock_now_ns() + TIMEOUT_NS);
	uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
	fork_gate.forks++;
	for (int slot = 0; slot < FORK_GATE_SLOTS; slot++)
		await_zero(&fork_gate.slots[slot].writers, deadline_ns);
}

static void open_in_parent(void)
{
	fork_gate.forks--;
	outer_forks--;
}

static void open_in_child(void)
{
	fork_gate.forks = outer_forks = workers = 0;
	for (int slot = 0; slot < FORK_GATE_SLOTS; slot++)
		fork_gate.slots[slot].writers = 0;
}

__attribute__((constructor)) static void fork_gate_init(void)
{
	pthread_atfork(close_gate, open_in_parent, open_in_child);
}
