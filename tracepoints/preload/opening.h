/*
 * For the bridge, which has a file open now and then, on any thread. A program that closes all
 * descriptors just then could give the number to a file of its own, which the bridge would read and
 * close.
 */
#pragma once

#include <stdbool.h>

/*
 * From the one to the other, for at most 100 ms, the program's calls that close descriptors wait,
 * and so do other threads that call the first.
 */
void cutide_opening_begin(void);
void cutide_opening_end(void);

/*
 * While this is on, the pipes that the calling thread opens are kept apart as LTTng-UST's
 * descriptors are. It is for libunwind, and for one thread at a time.
 */
void cutide_keep_pipes(bool on);
