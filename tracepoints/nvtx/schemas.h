/*
 * The schemas of NVTX's payload extension, by which a library describes the data that it gives with
 * a range. Only the entries that cutide reads are kept. Any thread may call.
 */
#pragma once

#include <stdbool.h>

#include "tracepoints/nvtx/abi.h"

/* The numbers that NCCL gives. */
enum schema_number {
	SCHEMA_COMMUNICATOR,
	SCHEMA_PARENT,
	SCHEMA_RANKS,
	SCHEMA_DEVICES,
	SCHEMA_BYTES,
	SCHEMA_NUMBERS
};

/* Returns the schema's id, or 0 if it cannot be kept. */
uint64_t schemas_register(const char *domain, const struct nvtx_schema *schema);

/* Reads a number from the first of the payloads that has it. False if none has. */
bool schemas_read_number(const char *domain, struct nvtx_payloads payloads,
			 enum schema_number which, uint64_t *value);

/* The payloads' message, which may be copied into `text`; else their schema's name; else NULL. */
const char *schemas_read_message(const char *domain, struct nvtx_payloads payloads, char *text,
				 size_t size);
