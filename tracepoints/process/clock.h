/* The clock with which LTTng stamps events. Every time field is a raw value of it. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

#include "tracepoints/process/cancellation.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

/* For less than a second. A signal ends it early, and a cancellation does not. */
static inline void clock_sleep_ns(long ns)
{
	int cancel_state = cancellation_disable();
	nanosleep(&(struct timespec){ .tv_nsec = ns }, NULL);
	cancellation_restore(cancel_state);
}

/* For a thread of the program that waits for another. It keeps errno. */
static inline void clock_pause_briefly(void)
{
	int saved_errno = errno;
	clock_sleep_ns(20000);
	errno = saved_errno;
}
