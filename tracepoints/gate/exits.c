/*
 * _exit() runs no exit handlers, and is how the forked workers of Python's multiprocessing end. So
 * the gate also stands in for it, to let the bridge write its last records.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/gate/gate.h"

static void (*next_exit)(int status);

/* Now, since _exit() must be safe in a signal handler and after vfork(). */
__attribute__((constructor)) static void find_next_exit(void)
{
	next_exit = dlsym(RTLD_NEXT, "_exit");
}

static _Noreturn void leave(int status)
{
	void (*before_exit)(int status) = cutide_gate_2.before_exit;
	if (before_exit)
		before_exit(status);
	if (next_exit)
		next_exit(status);
	for (;;)
		syscall(SYS_exit_group, status);
}

__attribute__((visibility("default"))) void _exit(int status)
{
	leave(status);
}

__attribute__((visibility("default"))) void _Exit(int status)
{
	leave(status);
}
