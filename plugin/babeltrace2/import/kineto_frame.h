/* Converts a "python_function" entry of a PyTorch profiler trace. */
#pragma once

#include "plugin/babeltrace2/import/batch.h"

/* `frame` is an EVENT_FRAME with its thread and times. A function written in C adds nothing. */
void kineto_add_frame(const GString *name, struct event *frame, struct batch *batch);
