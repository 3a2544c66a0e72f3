/*
 * Writes watermarks. Each vouches for the time since the one before it, so whatever part of them a
 * trace holds says exactly when that trace is whole. All functions need the buffers' lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Tracing is on from the one to the other. */
void watermark_open(uint64_t time_ns);
void watermark_close(uint64_t time_ns);

/* Whether tracing was on at that time, in the latest window. */
bool watermark_covers(uint64_t time_ns);

/* Counts a kernel, copy or memset. Returns its batch, which the next watermark to advance ends. */
uint32_t watermark_count_work(void);

/* All work that ended before that time has been written. A watermark never goes back. */
void watermark_write(uint64_t time_ns);
