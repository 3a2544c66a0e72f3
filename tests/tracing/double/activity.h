/*
 * Simulated CUDA work: gives the CUPTI double the records that such work would, in the layouts of
 * its version. Each function is one call and its work, which is over when it returns. Without a
 * CUPTI they do nothing.
 */
#pragma once

#include "tests/tracing/double/double.h"

/* The CUPTI double that the process has loaded, or NULL. The driver double defines it. */
extern const struct cupti_double *_Atomic double_tracer;

/* `meanwhile` runs between the records of the context and that of the call that creates it. */
void activity_create_context(void (*meanwhile)(void));

/* A call that began then, by CLOCK_REALTIME, and has no work. */
void activity_call(CUpti_CallbackId id, uint64_t start);

/* The id that the next call will have. */
uint32_t activity_next_correlation(void);
void activity_skip_correlations(uint32_t count);

/* Queries of a stream, of which only the last succeeds. */
void activity_poll(uint64_t count, uint64_t pause_us);

void activity_kernel(const char *name, uint64_t duration_ns);
void activity_copy(bool to_device, uint64_t bytes, uint64_t duration_ns);
void activity_graph(uint64_t kernels);

/* Kernels outside a graph that all have one launch's correlation id, with correct ones between. */
void activity_stuck(uint64_t kernels);

/* A kernel that runs until activity_finish(). */
void activity_start_kernel(void);
void activity_finish(void);

/* A kernel after which every call fails, until a reset. */
void activity_fail(const char *name);
void activity_reset(void);

/* One of each other record, with the values that test_bridge.py expects. */
void activity_sampler(void);
