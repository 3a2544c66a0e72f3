/* Calls libcutide in the way that its argument names, or else prints errno as main() finds it. */
#include <cutide/cutide.h>

#include <errno.h>
#include <lttng/tracef.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool stopping;

static void *end_range(void *range)
{
	cutide_range_end(*(uint64_t *)range);
	return NULL;
}

static void everything(void)
{
	cutide_name_thread("main");
	errno = EDOM;
	cutide_range_push("outer");
	if (errno != EDOM)
		abort();
	cutide_cpu_work_push("work");
	cutide_range_pop();
	cutide_wait_push("flag");
	cutide_range_pop();
	uint64_t range = cutide_range_start("across");
	cutide_range_pop();
	cutide_range_pop();
	pthread_t thread;
	pthread_create(&thread, NULL, end_range, &range);
	pthread_join(thread, NULL);

	cutide_mark("here");
	cutide_signal("flag");
	cutide_label_next("input", CUTIDE_MEMORY_MAPPED);
	cutide_declare_bytes(CUTIDE_MEMORY_SHARED, UINT64_C(1) << 40);
	cutide_declare_bytes((enum cutide_memory)200, 1);
	cutide_declare_spin("flag", 1500);
	lttng_ust_tracef("the program's own");
}

static void ranges(const char *name, int count)
{
	for (int i = 0; i < count; i++) {
		cutide_range_push(name);
		cutide_range_pop();
	}
}

static void empty_names(void)
{
	ranges("stale", 100);
	ranges("", 100);
}

static void odd_names(void)
{
	static char endless[(1 << 20) + 1];
	for (size_t i = 0; i + 2 < sizeof endless; i += 2)
		memcpy(endless + i, (const char[]){ '\xc3', '\xa9' }, 2);
	const char *names[] = { "a\"b\\c",  "k<int, 2>", "</script>", "=1+1", "two\nlines",
				"\x1b[31m", "\xff",	 NULL,	      endless };
	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		ranges(names[i], 1);
}

static void deep(void)
{
	for (int i = 0; i < 300; i++)
		cutide_range_push("deep");
	for (int i = 0; i < 300; i++)
		cutide_range_pop();
}

static void late(void)
{
	cutide_name_thread("early");
	cutide_range_push("before");
	printf("%d\n", cutide_is_recording());
	fflush(stdout);
	getchar();
	ranges("during", 1);
	cutide_range_pop();
	printf("%d\n", cutide_is_recording());
}

static void *keep_marking(void *unused)
{
	while (!stopping)
		cutide_mark("busy");
	return unused;
}

static void forks(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, keep_marking, NULL);
	for (int i = 0; i < 20; i++) {
		int status;
		usleep(1000);
		pid_t child = fork();
		if (!child) {
			alarm(30);
			ranges("child", 1);
			exit(0);
		}
		if (waitpid(child, &status, 0) != child || status)
			abort();
	}
	stopping = true;
	pthread_join(thread, NULL);
}

static void end_as_cancelled(void *unused)
{
	(void)unused;
	_exit(99);
}

/* fork() is no cancellation point, in the parent or the child. */
static void cancelled_fork(void)
{
	pthread_key_t key;
	pthread_key_create(&key, end_as_cancelled);
	pthread_setspecific(key, &key);
	pthread_cancel(pthread_self());
	pid_t child = fork();
	int state, status = 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	if (!child)
		_exit(state != PTHREAD_CANCEL_ENABLE);
	if (waitpid(child, &status, 0) != child || status || state != PTHREAD_CANCEL_ENABLE)
		abort();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "everything", everything },
		{ "empty-names", empty_names },
		{ "odd-names", odd_names },
		{ "deep", deep },
		{ "late", late },
		{ "forks", forks },
		{ "cancelled-fork", cancelled_fork },
	};
	if (argc == 1)
		return printf("%d\n", errno) < 0;
	for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++) {
		if (strcmp(argv[1], ways[i].name) == 0) {
			ways[i].run();
			return 0;
		}
	}
	return 2;
}
