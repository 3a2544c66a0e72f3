#include "tracepoints/cupti/in_flight.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/process/clock.h"

#define MAX_IN_FLIGHT 8192
#define MAX_TOTAL_BYTES ((size_t)256 << 20)
#define MAX_SPARES 8

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct in_flight_buffer buffers[MAX_IN_FLIGHT]; /* the oldest first */
static uint8_t *spares[MAX_SPARES]; /* of the largest size, for which malloc() would map pages */
static size_t buffer_count, spare_count, total_bytes;

uint8_t *in_flight_allocate(size_t bytes)
{
	uint8_t *buffer = NULL;
	pthread_mutex_lock(&lock);
	/* From malloc(), since a tool that takes CUPTI over may pass them to free(). */
	if (buffer_count < MAX_IN_FLIGHT && total_bytes + bytes <= MAX_TOTAL_BYTES)
		buffer = bytes == MAX_BUFFER_BYTES && spare_count ? spares[--spare_count]
								  : malloc(bytes);
	if (buffer) {
		buffers[buffer_count++] =
			(struct in_flight_buffer){ buffer, bytes, clock_now_ns() };
		total_bytes += bytes;
	}
	pthread_mutex_unlock(&lock);
	return buffer;
}

bool in_flight_is_half_full(void)
{
	pthread_mutex_lock(&lock);
	bool half_full = buffer_count >= MAX_IN_FLIGHT / 2 || total_bytes >= MAX_TOTAL_BYTES / 2;
	pthread_mutex_unlock(&lock);
	return half_full;
}

void in_flight_release(uint8_t *buffer)
{
	uint8_t *surplus = NULL;
	pthread_mutex_lock(&lock);
	size_t i = 0;
	while (i < buffer_count && buffers[i].buffer != buffer)
		i++;
	if (i < buffer_count) {
		if (buffers[i].bytes == MAX_BUFFER_BYTES && spare_count < MAX_SPARES)
			spares[spare_count++] = buffer;
		else
			surplus = buffer;
		total_bytes -= buffers[i].bytes;
		buffer_count--;
		memmove(&buffers[i], &buffers[i + 1], (buffer_count - i) * sizeof *buffers);
	}
	pthread_mutex_unlock(&lock);
	free(surplus);
}

size_t in_flight_abandon(void)
{
	pthread_mutex_lock(&lock);
	size_t bytes = total_bytes;
	buffer_count = total_bytes = 0;
	pthread_mutex_unlock(&lock);
	return bytes;
}

size_t in_flight_oldest(struct in_flight_buffer *oldest, size_t most)
{
	pthread_mutex_lock(&lock);
	size_t count = buffer_count < most ? buffer_count : most;
	memcpy(oldest, buffers, count * sizeof *buffers);
	pthread_mutex_unlock(&lock);
	return count;
}
