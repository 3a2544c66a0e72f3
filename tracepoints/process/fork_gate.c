#include "tracepoints/process/fork_gate.h"

#include <pthread.h>

#include "tracepoints/process/clock.h"

/* Neither side waits for ever: the other may be held up by a full blocking channel or a signal. */
#define TIMEOUT_NS NS_PER_S
/* What each further event waits for a fork that is overdue, as behind a lock of the writer's. */
#define OVERDUE_WAIT_NS NS_PER_MS
#define PHASE (UINT64_C(1) << 32)

struct fork_gate fork_gate;
static _Atomic uint64_t overdue_ns;

/*
 * The outer gate is a phase-fair lock: each side waits only for what began before it. `arrivals`
 * has the forks so far in its low half, and in its high half the phase, which is odd during work.
 */
static _Atomic uint64_t arrivals, overdue_phase;
static _Atomic uint32_t forks_ended;

static void await_zero(atomic_int *count, uint64_t deadline_ns)
{
	while (*count > 0 && clock_now_ns() < deadline_ns)
		clock_pause_briefly();
}

void fork_gate_wait(atomic_int *writers)
{
	uint64_t least_ns = clock_now_ns() + OVERDUE_WAIT_NS, deadline_ns = overdue_ns;
	deadline_ns = deadline_ns > least_ns ? deadline_ns : least_ns;
	do {
		--*writers;
		await_zero(&fork_gate.forks, deadline_ns);
		++*writers;
	} while (fork_gate.forks && clock_now_ns() < deadline_ns);
}

void fork_gate_begin_work(void)
{
	uint32_t forks_begun = (uint32_t)atomic_fetch_add(&arrivals, PHASE);
	uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
	while (forks_ended < forks_begun && clock_now_ns() < deadline_ns)
		clock_pause_briefly();
}

void fork_gate_end_work(void)
{
	arrivals += PHASE;
}

/* Work that has outlasted one fork's patience may be waiting for the thread that forks. */
static void close_outer_gate(void)
{
	uint64_t phase = arrivals++ / PHASE, deadline_ns = clock_now_ns() + TIMEOUT_NS;
	while (phase % 2 && phase == arrivals / PHASE && phase != overdue_phase) {
		clock_pause_briefly();
		if (clock_now_ns() >= deadline_ns)
			overdue_phase = phase;
	}
}

/* The outer gate closes first, so that the work within can still write its events. */
static void close_gate(void)
{
	close_outer_gate();
	uint64_t deadline_ns = clock_now_ns() + TIMEOUT_NS;
	overdue_ns = deadline_ns;
	fork_gate.forks++;
	for (int slot = 0; slot < FORK_GATE_SLOTS; slot++)
		await_zero(&fork_gate.slots[slot].writers, deadline_ns);
}

static void open_in_parent(void)
{
	fork_gate.forks--;
	forks_ended++;
}

static void open_in_child(void)
{
	arrivals = 0;
	forks_ended = 0;
	fork_gate.forks = 0;
	for (int slot = 0; slot < FORK_GATE_SLOTS; slot++)
		fork_gate.slots[slot].writers = 0;
}

__attribute__((constructor)) static void fork_gate_init(void)
{
	pthread_atfork(close_gate, open_in_parent, open_in_child);
}
