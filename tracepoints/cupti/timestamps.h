/*
 * The conversion of CUPTI's timestamps to the trace's clock. CUPTI stays on its own clock,
 * CLOCK_REALTIME, because a timestamp callback zeroes kernel times in some releases, and would stay
 * registered when another tool takes over. The two clocks tick at the same rate, so one offset
 * serves until the system clock is set.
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

/* Call before converting a buffer. This and the conversion need buffers_lock(). */
void timestamps_update(void);

/* Gives 0/0 if either time is 0, or lies outside the life of this process. */
struct times timestamps_convert(uint64_t start, uint64_t end);
