/*
 * Times the creation of contexts. The runtime creates one inside whichever call first needs it, and
 * CUPTI has no record of that. But a context's legacy stream bears the correlation id of that call,
 * whose own record follows. The notes need the lock that guards the timestamps.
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
