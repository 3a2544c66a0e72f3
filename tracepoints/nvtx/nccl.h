/* NCCL's collectives, read from the payloads of its NVTX ranges. Any thread may call. */
#pragma once

#include "tracepoints/nvtx/abi.h"

/*
 * Takes the payloads of a range's begin or end, which has that message; NULL at an end. Call it
 * even while nothing records, so that a later session has the communicators' sizes and counts.
 */
void nccl_note(const char *domain, const char *message, struct nvtx_payloads payloads);
