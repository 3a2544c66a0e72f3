/*
 * Counts how often a thread sleeps while the bridge has a file open: one that opens libunwind's
 * pipe, and so has descriptors of its own to close; one of the program in close(); one on which the
 * bridge opens another file; and a forked child in close().
 *
 * With an argument it closes standard input instead. It prints the number that the bridge's file
 * gets if the input is soon opened again, and else the sleeps of a first and a second opening.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tracepoints/preload/opening.h"

static _Thread_local long sleeps, reopen_at;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int nanosleep(const struct timespec *time,
						     struct timespec *left)
{
	if (++sleeps == reopen_at)
		open("/dev/null", O_RDONLY);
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

static void *close_in_child(void *unused)
{
	fflush(stdout);
	if (!fork()) {
		close_file(unused);
		fflush(stdout);
		_exit(0);
	}
	wait(NULL);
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

static void open_beside_closed_input(void)
{
	close(STDIN_FILENO);
	reopen_at = sleeps + 3;
	cutide_opening_begin();
	printf("%d\n", open("/dev/null", O_RDONLY));
	cutide_opening_end();
	close(STDIN_FILENO);
	for (int i = 0; i < 2; i++) {
		sleeps = reopen_at = 0;
		open_file(NULL);
	}
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1) {
		open_beside_closed_input();
		return 0;
	}
	run_beside_the_bridge(open_pipe);
	run_beside_the_bridge(close_file);
	run_beside_the_bridge(open_file);
	run_beside_the_bridge(close_in_child);
}
