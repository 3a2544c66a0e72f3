/* The in-flight buffers: those that CUPTI has requested and not completed. Any thread may call. */
#pragma once

#include <stdbool.h>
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

/* Whether CUPTI holds half of what it may, by count or by bytes. */
bool in_flight_is_half_full(void);

/* Ignores a buffer that is not ours, such as one from a tool that had CUPTI before us. */
void in_flight_release(uint8_t *buffer);

/* Forgets all of them without freeing any, for when CUPTI keeps them. Returns their bytes. */
size_t in_flight_abandon(void);

/* Copies the oldest, in order, and returns how many. Their buffers may be freed at any moment. */
size_t in_flight_oldest(struct in_flight_buffer *oldest, size_t most);
