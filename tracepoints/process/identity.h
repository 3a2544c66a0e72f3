/*
 * The identity of the traced process, thread and run, as events carry it. Each of our libraries has
 * its own copy of this code, and all derive the same answers from the same facts. Any thread may
 * call; errno is kept; a forked child gets new answers.
 */
#pragma once

#include <stdint.h>

/* Never 0. From the boot, the pid namespace, the pid and the start time, so unique across hosts. */
uint64_t identity_process(void);

/* The calling thread's system id. */
uint32_t identity_thread(void);

/* The environment's CUTIDE_RUN when the library was loaded; 0 if it is unset or not a number. */
uint64_t identity_run(void);

/* When the process began, on the trace's clock and rounded down to a clock tick; 0 if unknown. */
uint64_t identity_start_ns(void);
