/*
 * A CUDA program, on the double, whose allocator does nothing at a fork, as that of GCC 12's
 * AddressSanitizer. Like that one, it also takes its lock as a thread begins and ends. The program
 * forks again and again, until the bridge's thread has allocated a few times, and then in an exit
 * handler. It prints the allocations, and how many children found the lock taken, which would hang
 * their first malloc().
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tracing/double/activity.h"
#include "tracepoints/process/clock.h"

#define EXPORT __attribute__((visibility("default")))
#define ALLOCATIONS 8

static atomic_int holders, allocations;
static int stuck;

struct start {
	void *(*routine)(void *);
	void *argument;
};

static void hold_lock(void)
{
	holders++;
	clock_sleep_ns(10 * NS_PER_MS);
	holders--;
}

/* AddressSanitizer calls this before it is ready. */
EXPORT __attribute__((no_sanitize("address", "undefined"))) void *malloc(size_t size)
{
	static __typeof__(malloc) *_Atomic next;
	static _Thread_local char name[16];
	if (!next)
		next = dlsym(RTLD_NEXT, "malloc");
	if (double_tracer && prctl(PR_GET_NAME, name) == 0 && strcmp(name, "cutide-flush") == 0) {
		allocations++;
		hold_lock();
	}
	return next(size);
}

/* An allocator has this too, but the lock in malloc() is enough. */
EXPORT __attribute__((no_sanitize("address", "undefined"))) void *calloc(size_t count, size_t size)
{
	static __typeof__(calloc) *_Atomic next;
	if (!next)
		next = dlsym(RTLD_NEXT, "calloc");
	return next(count, size);
}

static void *begin_thread(void *data)
{
	struct start start = *(struct start *)data;
	free(data);
	hold_lock();
	void *result = start.routine(start.argument);
	hold_lock();
	return result;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			  void *(*routine)(void *), void *argument)
{
	__typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
	struct start *start = malloc(sizeof *start);
	if (!start)
		abort();
	*start = (struct start){ routine, argument };
	return next(thread, attributes, begin_thread, start);
}

static void do_nothing(void)
{
}

static void fork_child(void)
{
	int status;
	if (!fork())
		_exit(holders);
	stuck += wait(&status) < 0 || status != 0;
	clock_sleep_ns(NS_PER_MS);
}

/* It runs after the bridge's last flush. */
static void finish(void)
{
	for (int i = 0; i < 10; i++)
		fork_child();
	printf("%d %d\n", allocations, stuck);
}

int main(void)
{
	atexit(finish);
	void *cupti = dlopen(DOUBLE_CUPTI, RTLD_NOW);
	double_tracer = cupti ? dlsym(cupti, "cupti_double") : NULL;
	if (!double_tracer || cuInit(0) != CUDA_SUCCESS)
		return 99;
	activity_create_context(do_nothing);
	for (uint64_t deadline_ns = clock_now_ns() + 30 * NS_PER_S;
	     allocations < ALLOCATIONS && clock_now_ns() < deadline_ns;)
		fork_child();
	return 0;
}
