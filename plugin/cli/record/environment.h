/* The variables that make a program traceable. */
#pragma once

#include <glib.h>

/*
 * Those that any traced program needs, as NAME=VALUE. `duty_cycle` may be NULL. Warns of another
 * tool that they displace. The caller owns the result.
 */
GStrv environment_settings(const char *duty_cycle);
