/*
 * Watermarks: events that say that all work which ended before a time has been written. Each covers
 * the time since the one before it, so the watermarks in any part of a trace say exactly for which
 * time that part is complete. The caller must hold buffers_lock().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* These mark when tracing is turned on and off. */
void watermark_open(uint64_t time_ns);
void watermark_close(uint64_t time_ns);

/* Whether tracing was on at that time, in the latest window. */
bool watermark_covers(uint64_t time_ns);

/*
 * Counts a kernel, copy or memset, and returns its batch: a number for all the work that is written
 * until a watermark next advances. That watermark has the count.
 */
uint32_t watermark_count_work(void);

/* How much work has been written in all. It needs no lock. */
uint64_t watermark_total_work(void);

/* Writes a watermark for that time. A watermark never goes back. */
void watermark_write(uint64_t time_ns);
