/*
 * Keeps fork() and the bridge's thread apart, if the program has an allocator other than glibc's.
 * Some do nothing at a fork, as that of GCC 12's AddressSanitizer. A child would then inherit a
 * lock that our thread holds, and hang in malloc().
 */
#pragma once

/* Must come first. */
void allocator_init(void);

/* Around all that the bridge's thread does between two sleeps. */
void allocator_begin_use(void);
void allocator_end_use(void);
