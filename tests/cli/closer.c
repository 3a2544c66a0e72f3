/*
 * A CUDA program, on the double, that treats its descriptors as a daemon does. It starts CUDA and
 * then takes its arguments in turn:
 *   loop | listed | closefrom | close_range | syscall      closes all but the standard three
 *   dup2        puts /dev/null in the place of all up to 1023
 *   open=N      creates N files, or as many as it may, leaves them open and prints how many
 *   reuse       closes standard error and creates a file in its place
 *   kernels=N   runs that many
 *   marks=N     loads libcutide, and writes that many
 *   fork        runs the rest in a child, and waits for it
 *   pause       prints "ready" and waits for a line
 *   thread      names its thread as the real driver names one of its own
 *   limit       prints its limit on descriptors
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tracing/double/activity.h"

#define FIRST 3

/* The check for leaks needs free descriptors, and can hang in the forked child of threads. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);

int __lsan_is_turned_off(void)
{
	return 1;
}

static void do_nothing(void)
{
}

static bool create_file(void)
{
	static int number;
	char name[32];
	snprintf(name, sizeof name, "file-%d", number++);
	/* The bridge's thread may have the last descriptor for a moment, to read a small file. */
	for (int tries = 0; tries < 10; tries++) {
		if (open(name, O_RDWR | O_CREAT, 0666) >= 0)
			return true;
		usleep(20000);
	}
	return false;
}

static void close_listed(void)
{
	DIR *folder = opendir("/proc/self/fd");
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		int descriptor = (int)strtol(entry->d_name, NULL, 10);
		if (descriptor >= FIRST && descriptor != dirfd(folder) && close(descriptor) != 0)
			exit(98);
	}
	if (folder)
		closedir(folder);
}

static bool close_all(const char *how)
{
	if (strcmp(how, "loop") == 0) {
		for (int descriptor = FIRST; descriptor < getdtablesize(); descriptor++)
			close(descriptor);
	} else if (strcmp(how, "dup2") == 0) {
		for (int descriptor = FIRST, null = open("/dev/null", O_RDWR); descriptor < 1024;
		     descriptor++)
			if (dup2(null, descriptor) != descriptor)
				exit(97);
		close_range(FIRST, 1023, 0);
	} else if (strcmp(how, "listed") == 0) {
		close_listed();
	} else if (strcmp(how, "closefrom") == 0) {
		closefrom(FIRST);
	} else if (strcmp(how, "close_range") == 0) {
		close_range(FIRST, ~0U, 0);
	} else if (strcmp(how, "syscall") == 0) {
		syscall(SYS_close_range, FIRST, ~0U, 0);
	} else {
		return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	void *cupti = dlopen(DOUBLE_CUPTI, RTLD_NOW);
	double_tracer = cupti ? dlsym(cupti, "cupti_double") : NULL;
	if (!double_tracer || cuInit(0) != CUDA_SUCCESS)
		return 99;
	activity_create_context(do_nothing);
	for (int i = 1; i < argc; i++) {
		long count = strtol(strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : "", NULL, 10);
		int status = 0, opened = 0;
		if (strncmp(argv[i], "open=", 5) == 0) {
			while (opened < count && create_file())
				opened++;
			printf("%d\n", opened);
		} else if (strncmp(argv[i], "kernels=", 8) == 0) {
			while (count-- > 0)
				activity_kernel("k", 1000);
		} else if (strncmp(argv[i], "marks=", 6) == 0) {
			void (*mark)(const char *) =
				dlsym(dlopen(LIBCUTIDE, RTLD_NOW), "cutide_mark");
			while (count-- > 0)
				mark("m");
		} else if (strcmp(argv[i], "reuse") == 0) {
			close(STDERR_FILENO);
			create_file();
		} else if (strcmp(argv[i], "pause") == 0) {
			puts("ready");
			getchar();
		} else if (strcmp(argv[i], "thread") == 0) {
			prctl(PR_SET_NAME, "cuda-EvtHandlr");
		} else if (strcmp(argv[i], "limit") == 0) {
			printf("%d\n", getdtablesize());
		} else if (strcmp(argv[i], "fork") == 0) {
			if (fork() > 0)
				return wait(&status) < 0 || status != 0;
		} else if (!close_all(argv[i])) {
			return 99;
		}
	}
	return 0;
}
