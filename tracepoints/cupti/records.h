/* The translation of CUPTI's activity records into LTTng events. */
#pragma once

#include "tracepoints/cupti/library.h"

/* Ignores unknown kinds, and the overheads of `own_thread`, the bridge's. Needs buffers_lock(). */
void records_emit(const CUpti_Activity *record, uint32_t own_thread);
