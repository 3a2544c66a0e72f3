/*
 * Host functions in streams. CUPTI has no record of when one runs, so the call gate lets the bridge
 * put in its place a function that calls it and takes the times. One in a graph is left alone.
 */
#pragma once

#include "tracepoints/cupti/timestamps.h"
#include "tracepoints/gate/gate.h"

/* Must come first. Without a gate, none is timed. */
void host_functions_init(struct gate *gate);

/* Sets whether to time those that are queued from now on. */
void host_functions_select(bool on);

/* Gives a host function the correlation id of the call that queued it. */
void host_functions_note_call(uint32_t thread, struct times call, uint32_t correlation);

/* Writes those that have run. Those queued after that time may still get their calls. */
void host_functions_emit(uint64_t complete_until_ns);
