/*
 * CUTIDE_DUTY_CYCLE=ON/PERIOD: trace only for the first ON of every PERIOD. Periods count from
 * 1970, so that all processes of a job, on all its hosts, trace the same moments.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads the environment. Must come first. */
void duty_cycle_init(void);

/* Tells a session of the setting, or warns that it is wrong. */
void duty_cycle_announce(void);

bool duty_cycle_is_set(void);
bool duty_cycle_is_valid(void);

/* Whether to trace now, and how long that stays so. With a wrong setting, never. */
bool duty_cycle_is_open(uint64_t *for_ns);
