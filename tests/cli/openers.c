/*
 * Counts how often a thread sleeps while the bridge has a file open: one that opens libunwind's
 * pipe, and so has descriptors of its own to close; one of the program in close(); and one on which
 * the bridge opens another file.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tracepoints/preload/opening.h"

static _Thread_local long sleeps;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int nanosleep(const struct timespec *time,
						     struct timespec *left)
{
	sleeps++;
	return clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}

static void *open_pipe(void *unused)
{
	cutide_keep_pipes(true);
	int result = pipe2((int[2]){ 0 }, 0);
	cutide_keep_pipes(false);
	printf("%ld\n", result ?: sleeps);
	return unused;
}

static void *close_file(void *unused)
{
	close(dup(STDIN_FILENO));
	printf("%ld\n", sleeps);
	return unused;
}

static void *open_file(void *unused)
{
	cutide_opening_begin();
	cutide_opening_end();
	printf("%ld\n", sleeps);
	return unused;
}

static void run_beside_the_bridge(void *(*job)(void *))
{
	pthread_t thread;
	cutide_opening_begin();
	if (pthread_create(&thread, NULL, job, NULL) == 0)
		pthread_join(thread, NULL);
	cutide_opening_end();
}

int main(void)
{
	run_beside_the_bridge(open_pipe);
	run_beside_the_bridge(close_file);
	run_beside_the_bridge(open_file);
}
