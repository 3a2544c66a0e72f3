/* The names that the system has for the threads that call CUDA. Needs the caller's lock. */
#pragma once

#include <stdint.h>

/* Defines the thread's name, if it has one of its own, once between two threads_reset(). */
void threads_use(uint32_t thread);
void threads_reset(void);
