/*
 * Polling loops: turns a thread's run of queries of a stream or an event into one call, as
 * docs/events.md describes it. The caller must hold buffers_lock().
 */
#pragma once

#include "tracepoints/cupti/library.h"

/* Notes a traced call that is no such query, and so ends any loop of its thread. */
void polls_note_call(const CUpti_ActivityAPI *record);

/* Notes a query. If it ends a loop, returns when that began, by CUPTI's clock; otherwise 0. */
uint64_t polls_note_query(const CUpti_ActivityAPI *record);
