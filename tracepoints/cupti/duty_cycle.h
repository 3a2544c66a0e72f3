/*
 * The duty cycle, CUTIDE_DUTY_CYCLE=ON/PERIOD: trace only in a window, the first ON of each PERIOD.
 * Periods count from 1970, so that all processes of a job, on all hosts, trace the same moments.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads the environment. Must come first. */
void duty_cycle_init(void);

/* Writes a notice with the setting, or warns that it is wrong. */
void duty_cycle_announce(void);

bool duty_cycle_is_set(void);
bool duty_cycle_is_valid(void);

/* Whether to trace now, and for how long that stays so. A wrong setting means never. */
bool duty_cycle_is_open(uint64_t *for_ns);
