/*
 * A grace period: the time until every thread that was inside a hook of CUPTI has left it. No fixed
 * time will do, since a thread can be without a processor for any length.
 */
#pragma once

/*
 * Waits until each other thread has slept, or has run for far longer than a hook takes. No thread
 * may enter a hook meanwhile. It gives up after half a second.
 */
void grace_await(void);
