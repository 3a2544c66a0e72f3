/* The buffers that CUPTI holds: it has each from its request until it completes it. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_BUFFER_BYTES ((size_t)512 << 10)

struct in_flight_buffer {
	uint8_t *buffer;
	size_t bytes;
	uint64_t since_ns;
};

/* NULL if CUPTI holds too much already; it then drops records, and counts them. */
uint8_t *in_flight_allocate(size_t bytes);

/* Ignores a buffer that is not on loan: that of a tool that had CUPTI before us. */
void in_flight_release(uint8_t *buffer);

/* Gives up on all of them, since another tool has taken CUPTI and will get them. */
void in_flight_abandon(void);

/* Copies the oldest, in order, and returns how many. Their buffers may be freed at any moment. */
size_t in_flight_oldest(struct in_flight_buffer *oldest, size_t most);
