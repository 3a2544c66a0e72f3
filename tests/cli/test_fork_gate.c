/* How long the fork gate makes each side wait for the other, by a clock that only sleeps move. */
#include <glib.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"

static uint64_t slept_ns;
static void (*during_fork)(void), (*during_sleep)(void);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_nanosleep(const struct timespec *time, struct timespec *left);

static void run_once(void (**action)(void))
{
	void (*taken)(void) = *action;
	*action = NULL;
	if (taken)
		taken();
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	(void)clock;
	*time = (struct timespec){ (time_t)(slept_ns / NS_PER_S), (long)(slept_ns % NS_PER_S) };
	return 0;
}

int __wrap_nanosleep(const struct timespec *time, struct timespec *left)
{
	(void)left;
	slept_ns += (uint64_t)time->tv_sec * NS_PER_S + (uint64_t)time->tv_nsec;
	run_once(&during_sleep);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void programs_handler(void)
{
	run_once(&during_fork);
}

/* It is registered before the gate's, and so runs once the gate is closed. */
__attribute__((constructor(101))) static void follow_forks(void)
{
	pthread_atfork(programs_handler, NULL, NULL);
}

static uint64_t fork_ms(void)
{
	uint64_t began_ns = slept_ns;
	if (!fork())
		_exit(0);
	g_assert_cmpint(wait(NULL), >, 0);
	return (slept_ns - began_ns) / NS_PER_MS;
}

static void test_work_that_ends(void)
{
	g_assert_cmpuint(fork_ms(), ==, 0);
	fork_gate_begin_work();
	during_sleep = fork_gate_end_work;
	g_assert_cmpuint(fork_ms(), ==, 0);
	g_assert_true(!during_sleep);
}

static void test_stuck_work_is_awaited_once(void)
{
	for (int round = 0; round < 2; round++) {
		fork_gate_begin_work();
		g_assert_cmpuint(fork_ms(), ==, 1000);
		g_assert_cmpuint(fork_ms(), ==, 0);
		fork_gate_end_work();
	}
}

static void test_work_awaits_only_a_fork_under_way(void)
{
	during_fork = fork_gate_begin_work;
	g_assert_cmpuint(fork_ms(), ==, 1000);
	fork_gate_end_work();
	uint64_t began_ns = slept_ns;
	fork_gate_begin_work();
	fork_gate_end_work();
	g_assert_cmpuint(slept_ns, ==, began_ns);
}

static void write_101_events(void)
{
	for (int i = 0; i < 101; i++)
		--*fork_gate_enter();
}

/* As when the program's own handler waits for a lock, whose holder annotates. */
static void test_events_beside_a_stuck_fork(void)
{
	for (int round = 0; round < 2; round++) {
		during_fork = write_101_events;
		g_assert_cmpuint(fork_ms(), ==, 1000 + 100);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_test_add_func("/fork-gate/work-ends", test_work_that_ends);
	g_test_add_func("/fork-gate/stuck-work", test_stuck_work_is_awaited_once);
	g_test_add_func("/fork-gate/work-awaits", test_work_awaits_only_a_fork_under_way);
	g_test_add_func("/fork-gate/stuck-fork", test_events_beside_a_stuck_fork);
	return g_test_run();
}
