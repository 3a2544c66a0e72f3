#include "tracepoints/process/fork_gate.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tracepoints/process/clock.h"

/* Neither side waits for ever: the other may be held up by a full blocking channel or a signal. */
#define PATIENCE_NS NS_PER_S

static atomic_int writers, forks;

static void await_zero(atomic_int *count)
{
	int saved_errno = errno;
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
	while (*count > 0 && clock_now_ns() < deadline_ns)
		nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	errno = saved_errno;
}

void fork_gate_enter(void)
{
	writers++;
	if (!forks)
		return;
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
	do {
		writers--;
		await_zero(&forks);
		writers++;
	} while (forks && clock_now_ns() < deadline_ns);
}

void fork_gate_leave(void)
{
	writers--;
}

static void close_gate(void)
{
	forks++;
	await_zero(&writers);
}

static void open_in_parent(void)
{
	forks--;
}

static void open_in_child(void)
{
	forks = 0;
	writers = 0;
}

__attribute__((constructor)) static void fork_gate_init(void)
{
	pthread_atfork(close_gate, open_in_parent, open_in_child);
}
