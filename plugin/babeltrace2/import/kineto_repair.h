/*
 * The repair of what the PyTorch profiler writes as invalid JSON. It prints names and arguments
 * without escaping them, so a string may hold quotes, backslashes and control characters. A value
 * may also be missing, or be a bare word such as inf.
 */
#pragma once

#include "analysis/base/json_stream.h"

/* As a json_repairer, for an entry, or for a member of the root from just after its key. */
enum json_repair kineto_repair(const char *text, size_t *length, GString *valid);
