/*
 * The timing of context creation, which is CUDA's start-up. The runtime creates a context inside
 * whichever call first needs it, and CUPTI has no record of that. But the record of the context's
 * legacy stream has the correlation id of that call, whose own record follows. The caller of a
 * startup_note_*() must hold buffers_lock().
 */
#pragma once

#include "tracepoints/cupti/library.h"

void startup_note_context(uint32_t correlation);
void startup_note_overhead(const CUpti_ActivityOverhead *record);

/* Writes a start-up overhead if the call created a context. */
void startup_note_call(const CUpti_ActivityAPI *record);

void startup_note_work(void);

/*
 * Whether the call that created the first context has returned. The record of its stream comes long
 * before that. Any thread may ask.
 */
bool startup_is_over(void);
