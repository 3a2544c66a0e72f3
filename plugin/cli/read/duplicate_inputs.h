/* A timeline holds all events of its trace, so the two together would count each twice. */
#pragma once

#include "plugin/cli/read/inputs.h"

/* Refuses inputs that hold both. */
bool duplicate_inputs_check(const struct inputs *inputs, GError **error);
