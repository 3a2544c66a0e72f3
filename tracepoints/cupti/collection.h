/*
 * Turns CUPTI on and off, and shares it with other tools. Once it has failed, all of these do
 * nothing. One thread at a time may call, and never from a callback of CUPTI's.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Traces what is wanted, which may be nothing. CUPTI is not touched before anything is. Warns if it
 * cannot be used. `process_start_ns` is the start of the process if CUDA has done nothing yet, else
 * 0.
 */
void collection_select(unsigned enabled, uint64_t process_start_ns);

/* Starts CUPTI as for what is wanted, but traces nothing yet. Only during the injection. */
void collection_prepare(unsigned enabled);

/* Whether CUPTI has yet to be touched. */
bool collection_is_unloaded(void);

/* Whether CUPTI can never be used in this process. */
bool collection_has_failed(void);

/* Whether a part that needs an initialised driver is still to start; tries it if so. */
bool collection_is_waiting(void);

/* Writes the records that are complete, and looks out for another tool. For the bridge's thread. */
void collection_flush(void);

/* Writes all that is left. Work that is still running loses its times. */
void collection_finish(void);
