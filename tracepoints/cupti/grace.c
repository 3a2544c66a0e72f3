#include "tracepoints/cupti/grace.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/preload/opening.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/identity.h"
#include "tracepoints/process/small_file.h"

#define TASKS "/proc/self/task"
#define POLL_NS 200000
/* A thread that has had its processor for this long has left any hook. */
#define RUN_NS (2 * NS_PER_MS)
/* How long rounds go on while each finds some thread runnable, or cannot see the threads. */
#define UNSETTLED_NS (10 * NS_PER_MS)
#define LIMIT_NS (500 * NS_PER_MS)
/* A thread that sleeps on a lock inside a hook is woken by one that the round before waited for. */
#define ROUNDS 2
/* The same for a stretch of some dozen instructions, in which no thread sleeps. */
#define BRIEF_POLL_NS 20000
#define BRIEF_RUN_NS 50000
#define BRIEF_LIMIT_NS (20 * NS_PER_MS)
#define MAX_THREADS 8192

struct round {
	long poll_ns;
	uint64_t run_ns, deadline_ns;
};

static struct thread {
	pid_t id;
	uint64_t first_ran_ns;
} threads[MAX_THREADS];

/* Its time on a processor; 0 if it has ended. Linux names a thread's clock in this way. */
static uint64_t ran_ns(pid_t thread)
{
	struct timespec ran;
	if (clock_gettime((clockid_t)(~(unsigned)thread << 3 | 6), &ran) != 0)
		return 0;
	return (uint64_t)ran.tv_sec * NS_PER_S + (uint64_t)ran.tv_nsec + 1;
}

static bool is_asleep(pid_t thread)
{
	char path[64], status[64];
	snprintf(path, sizeof path, TASKS "/%d/stat", thread);
	cutide_opening_begin();
	small_file_read(path, status, sizeof status);
	cutide_opening_end();
	const char *name_end = strrchr(status, ')');
	return name_end && strncmp(name_end, ") R", 3) != 0;
}

/* Lists the others. False if /proc cannot be read, or is of another namespace. */
static bool list_threads(size_t *count)
{
	bool has_own = false;
	pid_t own = (pid_t)identity_thread();
	cutide_opening_begin();
	DIR *tasks = opendir(TASKS);
	for (const struct dirent *task; tasks && *count < MAX_THREADS && (task = readdir(tasks));) {
		pid_t thread = (pid_t)strtol(task->d_name, NULL, 10);
		has_own = has_own || thread == own;
		if (thread && thread != own)
			threads[(*count)++] = (struct thread){ thread };
	}
	if (tasks)
		closedir(tasks);
	cutide_opening_end();
	return has_own;
}

static bool has_passed(struct thread *thread, uint64_t run_ns)
{
	if (is_asleep(thread->id))
		return true;
	uint64_t now_ns = ran_ns(thread->id);
	thread->first_ran_ns = thread->first_ran_ns ?: now_ns;
	return !now_ns || now_ns - thread->first_ran_ns >= run_ns;
}

/* Waits for each thread once. True if all were asleep at the first look. */
static bool await_round(struct round round)
{
	size_t count = 0;
	bool settled = list_threads(&count);
	do {
		clock_sleep_ns(round.poll_ns);
		for (size_t i = count; i-- > 0;)
			if (has_passed(&threads[i], round.run_ns))
				threads[i] = threads[--count];
		settled = settled && !count;
	} while (count && clock_now_ns() < round.deadline_ns);
	return settled;
}

void grace_await(void)
{
	uint64_t began_ns = clock_now_ns();
	struct round round = { POLL_NS, RUN_NS, began_ns + LIMIT_NS };
	for (int rounds = 1, settled = 0;; rounds++) {
		settled = await_round(round) ? settled + 1 : 0;
		if (settled == ROUNDS ||
		    (rounds >= ROUNDS && clock_now_ns() - began_ns >= UNSETTLED_NS))
			return;
	}
}

void grace_await_briefly(void)
{
	await_round((struct round){ BRIEF_POLL_NS, BRIEF_RUN_NS, clock_now_ns() + BRIEF_LIMIT_NS });
}
