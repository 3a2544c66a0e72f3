/* Writes CUPTI's records as events. */
#pragma once

#include "tracepoints/cupti/library.h"

/*
 * Ignores a kind that it does not know, and what `own_thread`, the bridge's, did on the host. Needs
 * the lock that guards the definitions and the timestamps.
 */
void records_emit(const CUpti_Activity *record, uint32_t own_thread);
