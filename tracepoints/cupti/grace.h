/*
 * A grace period: the time until every thread that was inside a hook of CUPTI has left it. No fixed
 * time will do, since a thread can be without a processor for any length. Only the holder of the
 * subscription may wait for one, and one thread at a time.
 */
#pragma once

/*
 * Waits until each other thread has slept, or has run for far longer than a hook takes. No thread
 * may enter a hook meanwhile. It gives up after half a second.
 */
void grace_await(void);

/* The same for a part of a hook that takes a microsecond. It gives up after 20 ms. */
void grace_await_briefly(void);
