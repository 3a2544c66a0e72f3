/*
 * The words of cuda-double-host that call the driver double, and so go through the call gate.
 *
 *   launch-by linking|dlsym|runtime     how launches find the driver's function
 *   resident | release   a kernel that waits for the host, from the one to the other
 *   handshakes MS        such kernels, one right after the other; prints the longest launch in ms
 *   count-holds MS       launches for that long; prints in how many of them the thread slept
 *   queue MS             launches for that long, far ahead of the GPU
 *   replays MS           launches one graph for that long
 *   slow-replay MS       one launch of it, which takes that long to return
 *   replay-aside MS      the same, on a thread of its own
 *   lazy-load MS | private-load MS   loading a kernel takes so long; the second passes no gate
 *   in-loader WORD       does that one of these words with a lock of the dynamic loader
 *   skip-ids N           that many correlation ids go by
 *   capture | end-capture | context MS          making that context takes so long
 *   managed              allocates unified memory
 *   host-function MS     queues one that takes that long, and has it run
 *   poll COUNT PAUSE_US  that many queries of a stream; the last one succeeds
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the next word is none of these. */
bool do_device_word(void);

/* From host.c: these take the next word, the first only if it is that one. */
bool take(const char *word);
uint64_t number(void);
