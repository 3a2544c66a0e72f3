/*
 * A call of the program must not become a cancellation point by being traced. The program does not
 * expect its thread to end there, and locks, or a packet of LTTng's, would stay taken for good.
 */
#pragma once

#include <pthread.h>

/* Returns the state for cancellation_restore(). */
static inline int cancellation_disable(void)
{
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void cancellation_restore(int state)
{
	pthread_setcancelstate(state, &state);
}
