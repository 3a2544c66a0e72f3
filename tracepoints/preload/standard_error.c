#include "tracepoints/preload/standard_error.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracepoints/preload/libc.h"

static struct stat first;

/* glibc has no symbol for fstat() before 2.33. */
static bool identify(struct stat *status)
{
	int saved_errno = errno;
	bool is_open = syscall(SYS_fstat, STDERR_FILENO, status) == 0;
	errno = saved_errno;
	return is_open;
}

__attribute__((constructor)) static void standard_error_init(void)
{
	identify(&first);
}

EXPORT bool cutide_standard_error_is_unchanged(void)
{
	struct stat now;
	return identify(&now) && now.st_dev == first.st_dev && now.st_ino == first.st_ino;
}
