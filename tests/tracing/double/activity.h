/*
 * The records that CUDA's work would give, in the layouts of the double's version. Each function is
 * one call and its work, which is over when it returns. Without a CUPTI they do nothing.
 */
#pragma once

#include "tests/tracing/double/double.h"

/* The driver double's: the CUPTI that the process has, or NULL. */
extern const struct cupti_double *_Atomic double_tracer;

/* `meanwhile` runs between the records of the context and that of the call that creates it. */
void activity_create_context(void (*meanwhile)(void));

void activity_kernel(const char *name, uint64_t duration_ns);
void activity_copy(bool to_device, uint64_t bytes, uint64_t duration_ns);
void activity_graph(uint64_t kernels);

/* Kernels in no graph that all bear the id of one launch, with a few sound ones between. */
void activity_stuck(uint64_t kernels);

/* A kernel that runs until activity_finish(). */
void activity_start_kernel(void);
void activity_finish(void);

/* A kernel after which every call fails, until a reset. */
void activity_fail(const char *name);
void activity_reset(void);

/* One of each other record, with the values that test_bridge.py expects. */
void activity_sampler(void);
