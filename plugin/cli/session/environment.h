/* The environment variables that make a program traceable. */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * The folder with a calibration file for each device, named after its UUID: CUTIDE_CALIBRATION if
 * that is set, else one in the user's cache. The caller owns the result.
 */
char *calibration_folder(void);

/*
 * Adds the variables that every traced program needs to `environment`, which may be NULL, as
 * g_environ_setenv() does. `duty_cycle` may be NULL. Warns of another tool that they displace.
 * The daemon's home must have been chosen.
 */
GStrv environment_add_tracer(GStrv environment, const char *duty_cycle);

/* Our own environment with those, for a program that we start as that run. The caller owns it. */
GStrv environment_for_run(uint64_t run, const char *duty_cycle);

/*
 * Makes the processes that we start wait longer for the session daemon before they go on untraced.
 * A loaded host misses LTTng's default of 3 s.
 */
void environment_extend_register_timeout(void);
