/*
 * The state machine of CUPTI's activity collection: attaches and detaches CUPTI, turns it on and
 * off, flushes it, and gives way to other tools. After a failure all these functions do nothing.
 * One thread at a time may call, and never from a CUPTI callback.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds libcupti. A failure is for good, and gives a warning, unless `quietly`. */
bool collection_load(bool quietly);

/* Starts the loaded CUPTI, with no kind on. Only in the injection, or in an idle moment. */
void collection_attach(bool injecting);

bool collection_is_detached(void);
bool collection_is_on(void);

/* Whether CUPTI has traced, is off now, and may be finalized. */
bool collection_can_detach(void);

/* Whether tracing is off, and kinds are still on only for the sake of a detach (retention.h). */
bool collection_retains(void);

/* Turns those kinds off, after which CUPTI stays attached for good. */
void collection_stay(void);

/* The counters of unified memory stay on after a session. They take too long to stop in an idle
 * moment. */
bool collection_counts_unified(void);
void collection_stop_unified(void);

/* Finalizes CUPTI. Only in an idle moment. Returns the bytes of the buffers that it keeps. */
size_t collection_detach(void);

/*
 * Traces the `enabled` kinds (see enabled.h), which may be none, if CUPTI is attached. Warns if it
 * cannot be used. A change waits for a later call while it is not safe (idle.h).
 * `process_start_ns` is 0 unless CUDA has done nothing yet, so that tracing covers
 * the process from its start.
 */
void collection_select(unsigned enabled, uint64_t process_start_ns);

/* Whether CUPTI can never be used in this process. */
bool collection_has_failed(void);

/* Tries to start unified memory's counters, if due. True while they still wait for the driver. */
bool collection_is_waiting(void);

/* Writes the complete records, and checks if another tool took CUPTI. For the bridge's thread. */
void collection_flush(void);

/* Writes all that is left. Work that is still running loses its times. */
void collection_finish(void);
