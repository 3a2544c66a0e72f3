/* Workloads that only the proof of the advice runs. */
#pragma once

#include "workloads/workload.h"

#define ADVICE_PROGRAMS(X) X(frames) X(solver)

#ifdef __cplusplus
extern "C" {
#endif

#define DECLARE_PROGRAM(name) extern const struct workload name##_workload;
ADVICE_PROGRAMS(DECLARE_PROGRAM)

#ifdef __cplusplus
}
#endif
