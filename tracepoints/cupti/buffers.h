/* Hands CUPTI the buffers that it asks for, and writes the records of those that it returns. */
#pragma once

#include "tracepoints/cupti/library.h"

/* The bridge's thread gets buffers this small, so that a few records must bring a new request. */
#define OWN_BUFFER_BYTES 4096

/* Makes CUPTI use our buffers, in place of those of any other tool. */
CUptiResult buffers_register(void);

/* Marks the calling thread as the bridge's. */
void buffers_claim_thread(void);

/* Rises whenever CUPTI asks for a buffer or returns one. */
uint64_t buffers_traffic(void);

/*
 * When CUPTI took the oldest that it still holds; UINT64_MAX if it holds none. Work has its record
 * from its launch on, so all work that is older has been written.
 */
uint64_t buffers_held_since_ns(void);

/* Writes an event if CUPTI has dropped records since the last call. */
void buffers_report_drops(void);

/* Held while records are written. It guards the definitions, timestamps and watermarks. */
void buffers_lock(void);
void buffers_unlock(void);
