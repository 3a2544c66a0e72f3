/*
 * The events that give meaning to ids: process, devices, streams and names. Whatever is in use is
 * defined both before its use and at the next repetition, so that any stretch of a trace over a
 * second stands alone. Memory is bounded. All functions need the caller's lock.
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

/* False if the filters of all sessions refused it: they record other processes. */
bool definitions_repeat_process(void);

/* The same, with all that was used since the last time. Forgets the other names. */
bool definitions_repeat(void);

/*
 * The same, if it adds little to what was written since. A ring buffer under a flood of launches
 * holds far less than a second, and a rotated chunk may be as short.
 */
void definitions_repeat_if_cheap(bool flushed);
