/* The system's names of the threads that call CUDA. The caller must hold buffers_lock(). */
#pragma once

#include <stdint.h>

/* Writes the thread's name, unless that is the process's, or was written since threads_reset(). */
void threads_use(uint32_t thread);
void threads_reset(void);
