/*
 * Learns that the process is ending, and holds it until the bridge's thread has written the last
 * records. That is left to that thread, because the one that ends may be inside CUPTI or malloc().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tracepoints/events/enums.h"

struct end {
	enum ending_kind kind;
	uint8_t code;
};

/* Must come first. */
void ending_init(void);

/* Exit handlers run last first. Call this after each library whose own must come after ours. */
void ending_catch_exit(void);

/*
 * Whether to catch the signals of a crash, of which the process then dies as it would have. A
 * signal that the program handles or ignores is left alone, and so is any that asks it to stop.
 */
void ending_catch_crashes(bool on);

/* For the bridge's thread: sleeps, unless the process is ending or begins to. */
bool ending_await(uint64_t duration_ns, struct end *end);

/* Lets the process end, now or whenever it wants to. */
void ending_release(void);
