/*
 * The collectives in a PyTorch profiler trace. Since 2024 a kernel's own arguments describe it, and
 * before that those of the operator record_param_comms. With record_shapes=True, a range such as
 * "nccl:all_reduce" has at least the size. No figure depends on these, so a bad value is no error.
 */
#pragma once

#include "plugin/babeltrace2/import/batch.h"
#include "plugin/babeltrace2/import/kineto_fields.h"

/* Whether the range in `fields` may describe one, going by its name if that has been read. */
bool kineto_may_be_collective(const struct fields *fields);

/* Adds an event if the entry in `fields` describes one. `entry` is its kernel or its range. */
void kineto_add_collective(const struct fields *fields, const struct event *entry,
			   struct batch *batch);
