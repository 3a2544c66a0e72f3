#include "plugin/cli/base/deadline.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>

#include "plugin/cli/base/signals.h"

#define POLL_MS 10
/* Long enough that Ctrl-C does not cut short what goes well. */
#define GRACE_US (INT64_C(3) * G_USEC_PER_SEC)

struct deadline deadline_in(int seconds)
{
	return (struct deadline){ g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC };
}

bool deadline_poll(struct deadline *deadline, int descriptor, bool *readable)
{
	*readable = poll(&(struct pollfd){ descriptor, POLLIN }, 1, POLL_MS) > 0;
	gint64 now_us = g_get_monotonic_time();
	if (now_us + GRACE_US < deadline->until_us && signals_exit_request())
		*deadline = (struct deadline){ now_us + GRACE_US, true };
	return *readable || now_us < deadline->until_us;
}

bool deadline_sleep(struct deadline *deadline)
{
	bool readable;
	return deadline_poll(deadline, -1, &readable);
}

bool deadline_lock(int descriptor, int seconds)
{
	struct deadline deadline = deadline_in(seconds);
	while (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK)
			return false;
		if (!deadline_sleep(&deadline)) {
			errno = deadline.signalled ? EINTR : ETIMEDOUT;
			return false;
		}
	}
	return true;
}
