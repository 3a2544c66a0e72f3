/*
 * CUPTI's activity buffers: the callbacks that give CUPTI an empty buffer, and that write the
 * records of a completed one as events.
 */
#pragma once

#include "tracepoints/cupti/library.h"

/* Makes CUPTI use our buffers, in place of those of any other tool. */
CUptiResult buffers_register(void);

/* For a detach, since CUPTI never gives back the last buffer that it gets. */
void buffers_keep_smallest(bool on);

/* Marks the calling thread as the bridge's. */
void buffers_claim_thread(void);

/* Rises whenever CUPTI asks for a buffer or returns one. */
uint64_t buffers_callback_count(void);

/* The size of the buffer that CUPTI got last. */
size_t buffers_latest_bytes(void);

/* Whether CUPTI holds any buffer. */
bool buffers_are_held(void);

/* A time before which all finished work has been written, given a flush at `flushed_ns`. */
uint64_t buffers_complete_until_ns(uint64_t flushed_ns);

/* Writes an event if CUPTI has dropped records since the last call. */
void buffers_report_drops(void);

/* Held while records are written. It guards the definitions, timestamps and watermarks. */
void buffers_lock(void);
void buffers_unlock(void);
