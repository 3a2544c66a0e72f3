/* Notes on the ranks that a job's registry has, and its traces lack. */
#pragma once

#include "plugin/cli/read/inputs.h"

/* Adds them to the `notes` of a source. `registries` are the paths of those among the inputs. */
void job_notes_add(struct inputs *inputs, const GPtrArray *registries);
