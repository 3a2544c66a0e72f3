/*
 * Turns CUPTI on and off; no other code does. Once it has failed, or another tool has taken it,
 * all of these do nothing. One thread at a time may call, and never from a callback of CUPTI's.
 */
#pragma once

#include <stdbool.h>

/* Binds to CUPTI the first time. Warns if it cannot be used. */
void collection_start(void);
void collection_stop(void);

/* Whether a part that needs an initialised driver is still to start; tries it if so. */
bool collection_is_waiting(void);

/* Writes the records that are complete, and looks out for another tool. For the bridge's thread. */
void collection_flush(void);

/* Writes all that is left. Work that is still running loses its times. */
void collection_finish(void);
