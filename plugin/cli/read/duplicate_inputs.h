/*
 * A check for inputs that duplicate each other. The output of `cutide timeline` holds all events of
 * its trace, so reading the two together would count each event twice.
 */
#pragma once

#include "plugin/cli/read/inputs.h"

/* Fails if the inputs hold a trace and a timeline of it. */
bool duplicate_inputs_check(const struct inputs *inputs, GError **error);
