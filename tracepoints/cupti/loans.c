#include "tracepoints/cupti/loans.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/process/clock.h"

#define MAX_LOANS 8192
#define MAX_LENT_BYTES ((size_t)256 << 20)
#define MAX_SPARES 8

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loan loans[MAX_LOANS]; /* the oldest first */
static uint8_t *spares[MAX_SPARES];  /* of the largest size, for which malloc() would map pages */
static size_t loan_count, spare_count, lent_bytes;

uint8_t *loans_make(size_t bytes)
{
	uint8_t *buffer = NULL;
	pthread_mutex_lock(&lock);
	/* From malloc(), since a tool that takes CUPTI over may pass them to free(). */
	if (loan_count < MAX_LOANS && lent_bytes + bytes <= MAX_LENT_BYTES)
		buffer = bytes == LOAN_MAX_BYTES && spare_count ? spares[--spare_count]
								: malloc(bytes);
	if (buffer) {
		loans[loan_count++] = (struct loan){ buffer, bytes, clock_now_ns() };
		lent_bytes += bytes;
	}
	pthread_mutex_unlock(&lock);
	return buffer;
}

void loans_end(uint8_t *buffer)
{
	uint8_t *surplus = NULL;
	pthread_mutex_lock(&lock);
	size_t i = 0;
	while (i < loan_count && loans[i].buffer != buffer)
		i++;
	if (i < loan_count) {
		if (loans[i].bytes == LOAN_MAX_BYTES && spare_count < MAX_SPARES)
			spares[spare_count++] = buffer;
		else
			surplus = buffer;
		lent_bytes -= loans[i].bytes;
		loan_count--;
		memmove(&loans[i], &loans[i + 1], (loan_count - i) * sizeof *loans);
	}
	pthread_mutex_unlock(&lock);
	free(surplus);
}

void loans_write_off(void)
{
	pthread_mutex_lock(&lock);
	loan_count = lent_bytes = 0;
	pthread_mutex_unlock(&lock);
}

size_t loans_oldest(struct loan *oldest, size_t most)
{
	pthread_mutex_lock(&lock);
	size_t count = loan_count < most ? loan_count : most;
	memcpy(oldest, loans, count * sizeof *loans);
	pthread_mutex_unlock(&lock);
	return count;
}
