/*
 * The C library's functions that close descriptors, made to pass over LTTng-UST's. In a process
 * without LTTng-UST they only call the next library's.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/preload/descriptors.h"
#include "tracepoints/preload/libc.h"

#if !__GLIBC_PREREQ(2, 34)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#define NULL_DEVICE 0x103 /* major 1, minor 3 */

/* NULL until our constructor has run, which is after those of other libraries. */
static __typeof__(close) *next_close;
static __typeof__(close_range) *next_close_range;
static __typeof__(closefrom) *next_closefrom;
static __typeof__(dup2) *next_dup2;
static __typeof__(dup3) *next_dup3;

__attribute__((constructor)) static void closing_init(void)
{
	if (!dlsym)
		return;
	int saved_errno = errno;
	next_close_range = dlsym(RTLD_NEXT, "close_range");
	next_closefrom = dlsym(RTLD_NEXT, "closefrom");
	next_close = dlsym(RTLD_NEXT, "close");
	next_dup2 = dlsym(RTLD_NEXT, "dup2");
	next_dup3 = dlsym(RTLD_NEXT, "dup3");
	errno = saved_errno;
}

static int really_close(int descriptor)
{
	return next_close ? next_close(descriptor) : (int)syscall(SYS_close, descriptor);
}

static int really_close_range(unsigned first, unsigned last, int flags)
{
	return next_close_range ? next_close_range(first, last, flags)
				: (int)syscall(SYS_close_range, first, last, flags);
}

EXPORT int close(int descriptor)
{
	/* It reports success, since a program may close all that /proc/self/fd lists. */
	if (descriptors_has(descriptor)) {
		descriptors_note_close(descriptor);
		return 0;
	}
	descriptors_await_openers();
	int result = descriptors_has(descriptor) ? 0 : really_close(descriptor);
	descriptors_await_openers();
	return result;
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
	descriptors_await_openers();
	int result = 0;
	for (unsigned spared; result == 0 && (spared = descriptors_next(first)) <= last &&
			      spared < DESCRIPTORS_LIMIT;
	     first = spared + 1) {
		if (spared > first)
			result = really_close_range(first, spared - 1, flags);
		if (spared == last) {
			descriptors_await_openers();
			return result;
		}
	}
	result = result ?: really_close_range(first, last, flags);
	descriptors_await_openers();
	return result;
}

EXPORT void closefrom(int first)
{
	first = first < 0 ? 0 : first;
	if (close_range((unsigned)first, ~0U, 0) == 0)
		return;
	/* The kernel is older than 5.9, or a sandbox refuses the call. */
	for (; descriptors_next((unsigned)first) < DESCRIPTORS_LIMIT; first++)
		close(first);
	if (next_closefrom)
		next_closefrom(first);
}

/* The C library has fstat() as a function only from 2.33 on. */
static bool is_null(int descriptor)
{
	struct stat status = { 0 };
	return syscall(SYS_fstat, descriptor, &status) == 0 && S_ISCHR(status.st_mode) &&
	       status.st_rdev == NULL_DEVICE;
}

/*
 * LTTng-UST cannot be given another number. Putting /dev/null there is a way to close it, and so
 * reports success. Any other such call fails as for a descriptor that is being opened.
 */
static int replace(int from, int to, int flags, bool is_dup2)
{
	descriptors_begin_replacing();
	int result = -1;
	if (descriptors_has(to) && is_null(from))
		result = to;
	else if (descriptors_has(to))
		errno = EBUSY;
	else if (next_dup2 && next_dup3)
		result = is_dup2 ? next_dup2(from, to) : next_dup3(from, to, flags);
	else if (is_dup2 && from == to)
		result = fcntl(from, F_GETFD) < 0 ? -1 : to;
	else
		result = (int)syscall(SYS_dup3, from, to, flags);
	descriptors_end_replacing();
	return result;
}

EXPORT int dup2(int from, int to)
{
	return replace(from, to, 0, true);
}

EXPORT int dup3(int from, int to, int flags)
{
	return replace(from, to, flags, false);
}
