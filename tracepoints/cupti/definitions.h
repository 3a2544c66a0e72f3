/*
 * Definitions: the events that say what the ids in other events stand for (process, devices,
 * streams and names). Whatever is in use is defined both before its use and at the next repetition,
 * so that any stretch of a trace longer than a second can be read alone. Memory is bounded. The
 * caller must hold buffers_lock().
 */
#pragma once

#include "tracepoints/cupti/device_info.h"
#include "tracepoints/events/enums.h"

/* Reads the environment, which the bridge's thread could not do safely. Must come first. */
void definitions_init(void);

/* The id for a name, which may be NULL or of any length. */
uint64_t definitions_use_name(const char *name);

void definitions_add_device(const struct device_info *device);
void definitions_add_stream(uint32_t stream, enum stream_kind kind, int32_t priority);
void definitions_use_stream(uint32_t stream, uint32_t device);

/* Some records name only a context. One that was never seen is taken to be on device 0. */
void definitions_add_context(uint32_t context, uint32_t device);
uint32_t definitions_device_of(uint32_t context);

/*
 * Writes the definition of the process. False if the filters of all sessions refused that event,
 * which means that they record other processes.
 */
bool definitions_repeat_process(void);

/* The same, and also defines all that was used since the last repetition. Forgets unused names. */
bool definitions_repeat(void);

/*
 * Repeats the definitions early if that adds little to what was written since the last time. Under
 * a flood of launches a ring buffer holds far less than a second, and so may a rotated chunk.
 */
void definitions_repeat_if_cheap(bool flushed);
