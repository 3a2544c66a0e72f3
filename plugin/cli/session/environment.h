/* The variables that make a program traceable. */
#pragma once

#include <glib.h>

/*
 * The folder with a calibration file for each device, named after its UUID: CUTIDE_CALIBRATION if
 * that is set, else one in the user's cache. The caller owns the result.
 */
char *calibration_folder(void);

/*
 * Those that any traced program needs, as NAME=VALUE. `duty_cycle` may be NULL. Warns of another
 * tool that they displace. The caller owns the result.
 */
GStrv environment_settings(const char *duty_cycle);
