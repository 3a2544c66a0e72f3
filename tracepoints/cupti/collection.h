/*
 * The state machine of CUPTI's activity collection: loads CUPTI, turns it on and off, flushes it,
 * and gives way to other tools. After a failure all these functions do nothing. One thread at a
 * time may call, and never from a CUPTI callback.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Traces the `enabled` kinds (see enabled.h), which may be none. CUPTI is not loaded before some
 * are. Warns if it cannot be used. `process_start_ns` is 0 unless CUDA has done nothing yet, so
 * that tracing covers the process from its start.
 */
void collection_select(unsigned enabled, uint64_t process_start_ns);

/*
 * Starts CUPTI for those kinds and turns them off again, for a duty cycle whose first window is
 * still to come. Only during the injection.
 */
void collection_prepare(unsigned enabled);

/* Whether CUPTI has yet to be loaded. */
bool collection_is_unloaded(void);

/* Whether CUPTI can never be used in this process. */
bool collection_has_failed(void);

/* Tries to start unified memory's counters, if due. True while they still wait for the driver. */
bool collection_is_waiting(void);

/* Writes the complete records, and checks if another tool took CUPTI. For the bridge's thread. */
void collection_flush(void);

/* Writes all that is left. Work that is still running loses its times. */
void collection_finish(void);
