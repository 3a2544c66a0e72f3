/*
 * Turns CUPTI's times into the trace's. CUPTI stays on its own clock, CLOCK_REALTIME, because a
 * timestamp callback zeroes kernel times in some releases and would outlast us into another tool's
 * session. The two clocks tick alike, so one offset serves until the system clock is set.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Raw values of the trace's clock; both 0 for a record without times. */
struct times {
	uint64_t start_ns, end_ns;
};

/* The initializers of an event's times, from a variable of that type. */
#define TIMES_FROM(times) .start_ns = (times).start_ns, .end_ns = (times).end_ns

/* Call before any kind of record is enabled. */
void timestamps_init(void);

/* Call before converting a batch. This and the conversion need the caller's lock. */
void timestamps_update(void);

/* 0/0 if the start is 0, or if either is no time in the life of this process. */
struct times timestamps_convert(uint64_t start, uint64_t end);
