#include "tracepoints/cupti/buffers.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/records.h"
#include "tracepoints/cupti/timestamps.h"
#include "tracepoints/events/gpu_provider.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"

/* CUPTI clears each on a thread of the program, and one unfinished record holds all of it back. */
#define BUFFER_BYTES ((size_t)512 << 10)
/* Past this CUPTI is refused, and drops and counts records. */
#define MAX_LOANS 512
#define SPARE_BUFFERS 8

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *_Atomic spares[SPARE_BUFFERS];
static struct loan {
	uint8_t *_Atomic buffer;
	_Atomic uint64_t since_ns;
} loans[MAX_LOANS];
static _Atomic uint64_t traffic;
static _Atomic uint32_t own_thread;

/* From malloc(), since a tool that takes CUPTI over gets these back and may pass them to free(). */
static uint8_t *take_buffer(size_t size)
{
	for (int i = 0; size == BUFFER_BYTES && i < SPARE_BUFFERS; i++) {
		uint8_t *spare = atomic_exchange(&spares[i], NULL);
		if (spare)
			return spare;
	}
	return malloc(size);
}

static void put_buffer(uint8_t *buffer, size_t size)
{
	for (int i = 0; size == BUFFER_BYTES && buffer && i < SPARE_BUFFERS; i++)
		buffer = atomic_exchange(&spares[i], buffer);
	free(buffer);
}

/* NULL if CUPTI has too many already. */
static uint8_t *lend(size_t size)
{
	uint8_t *buffer = take_buffer(size);
	for (struct loan *loan = loans; buffer && loan < loans + MAX_LOANS; loan++) {
		uint8_t *none = NULL;
		if (!loan->buffer && atomic_compare_exchange_strong(&loan->buffer, &none, buffer)) {
			loan->since_ns = clock_now_ns();
			return buffer;
		}
	}
	put_buffer(buffer, size);
	return NULL;
}

/* One that we did not lend is that of a tool that had CUPTI before us. */
static void take_back(uint8_t *buffer, size_t size)
{
	for (struct loan *loan = loans; buffer && loan < loans + MAX_LOANS; loan++) {
		if (loan->buffer == buffer) {
			loan->since_ns = 0;
			loan->buffer = NULL;
			put_buffer(buffer, size);
			return;
		}
	}
}

static void CUPTIAPI on_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
	int saved_errno = errno;
	size_t bytes = identity_thread() == own_thread ? OWN_BUFFER_BYTES : BUFFER_BYTES;
	*buffer = lend(bytes);
	*size = *buffer ? bytes : 0;
	*max_records = 0;
	traffic++;
	errno = saved_errno;
}

static void CUPTIAPI on_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
				 size_t valid_size)
{
	(void)context;
	(void)stream;
	int saved_errno = errno;
	traffic++;
	if (buffer && valid_size) {
		buffers_lock();
		timestamps_update();
		CUpti_Activity *record = NULL;
		CUptiResult result;
		while ((result = cupti.ActivityGetNextRecord(buffer, valid_size, &record)) ==
		       CUPTI_SUCCESS)
			records_emit(record, own_thread);
		buffers_unlock();
		if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
			notices_add(NOTICE_INCOMPLETE,
				    "CUPTI could not read some of its records: %s",
				    library_error(result));
	}
	take_back(buffer, size);
	errno = saved_errno;
}

CUptiResult buffers_register(void)
{
	return cupti.ActivityRegisterCallbacks(on_request, on_complete);
}

void buffers_claim_thread(void)
{
	own_thread = identity_thread();
}

uint64_t buffers_traffic(void)
{
	return traffic;
}

uint64_t buffers_held_since_ns(void)
{
	uint64_t oldest_ns = UINT64_MAX;
	for (struct loan *loan = loans; loan < loans + MAX_LOANS; loan++) {
		uint64_t since_ns = loan->since_ns;
		if (since_ns && since_ns < oldest_ns)
			oldest_ns = since_ns;
	}
	return oldest_ns;
}

void buffers_report_drops(void)
{
	size_t dropped = 0;
	if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
		EMIT(cutide, lost, dropped, "CUPTI had no buffer for them");
}

void buffers_lock(void)
{
	pthread_mutex_lock(&lock);
}

void buffers_unlock(void)
{
	pthread_mutex_unlock(&lock);
}
