/* The internal interface of the framework that runs workloads. Only the main thread calls it. */
#pragma once

#include "workloads/workload.h"

struct variant_result {
	const struct workload *workload;
	struct job job;
	const char *skipped; /* the reason, or NULL */
	int64_t wall_ns;
};

/* Why no workload can run here, or NULL once the GPU is ready. */
const char *start_gpu(void);

struct variant_result run_variant(const struct workload *workload, struct job job);

/* Frees all that the variant took. */
void resources_release(void);

/* Adds a lap that CUDA events timed. */
void facts_add_lap(const char *name, size_t bytes, int64_t time_ns);

/* Each prints the variant's result and facts, and forgets them. */
void facts_print_text(const struct variant_result *result);
void facts_print_json(const struct variant_result *result);
