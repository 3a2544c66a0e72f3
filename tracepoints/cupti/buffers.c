#include "tracepoints/cupti/buffers.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tracepoints/cupti/definitions.h"
#include "tracepoints/cupti/in_flight.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/records.h"
#include "tracepoints/cupti/timestamps.h"
#include "tracepoints/cupti/watermark.h"
#include "tracepoints/process/cancellation.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"

#define MIN_BUFFER_BYTES ((size_t)4 << 10)
#define BUFFER_LIFE_NS (50 * NS_PER_MS)
/* A watermark's margin: work gets its record at its launch, but a small copy can end sooner. */
#define RECORD_DELAY_NS (10 * NS_PER_MS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t callback_count;
static _Atomic uint32_t own_thread;
static _Atomic size_t latest_bytes = MIN_BUFFER_BYTES;
static atomic_bool smallest;
static bool forked; /* such a child has no bridge, and another thread may have held a lock */

/*
 * One unfinished record holds back its whole buffer, and on a busy GPU the newest buffer always has
 * one. So a buffer is sized to fill in about BUFFER_LIFE_NS, judging by how long the last one took.
 */
static size_t next_size(void)
{
	static _Atomic uint64_t requested_ns;
	size_t bytes = latest_bytes;
	uint64_t now_ns = clock_now_ns(), life_ns = now_ns - atomic_exchange(&requested_ns, now_ns);
	if (life_ns < BUFFER_LIFE_NS / 2)
		bytes *= 2;
	for (; life_ns > BUFFER_LIFE_NS; life_ns /= 2)
		bytes /= 2;
	bytes = smallest || bytes < MIN_BUFFER_BYTES ? MIN_BUFFER_BYTES : bytes;
	bytes = bytes > MAX_BUFFER_BYTES ? MAX_BUFFER_BYTES : bytes;
	latest_bytes = bytes;
	return bytes;
}

static void CUPTIAPI on_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
	int saved_errno = errno;
	size_t bytes = next_size();
	*buffer = forked ? NULL : in_flight_allocate(bytes);
	*size = *buffer ? bytes : 0;
	*max_records = 0;
	callback_count++;
	errno = saved_errno;
}

static void write_records(uint8_t *buffer, size_t valid_size)
{
	timestamps_update();
	CUpti_Activity *record = NULL;
	CUptiResult result;
	while ((result = cupti.ActivityGetNextRecord(buffer, valid_size, &record)) == CUPTI_SUCCESS)
		records_emit(record, own_thread);
	if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
		notices_add(NOTICE_INCOMPLETE, "CUPTI could not read some of its records: %s",
			    library_error(result));
}

static void CUPTIAPI on_complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
				 size_t valid_size)
{
	(void)context, (void)stream, (void)size;
	if (forked)
		return;
	/* Each event would otherwise change the state twice, which is dear. */
	int saved_errno = errno, cancel_state = cancellation_disable();
	callback_count++;
	buffers_lock();
	if (buffer && valid_size)
		write_records(buffer, valid_size);
	in_flight_release(buffer);
	definitions_repeat_if_cheap(false);
	/* A session may stop at any moment, and should then be complete up to its last buffer. */
	if (buffers_are_held())
		watermark_write(buffers_complete_until_ns(clock_now_ns()));
	buffers_unlock();
	cancellation_restore(cancel_state);
	errno = saved_errno;
}

static void stop_in_child(void)
{
	forked = true;
}

__attribute__((constructor)) static void follow_forks(void)
{
	pthread_atfork(NULL, NULL, stop_in_child);
}

CUptiResult buffers_register(void)
{
	return cupti.ActivityRegisterCallbacks(on_request, on_complete);
}

void buffers_keep_smallest(bool on)
{
	smallest = on;
}

void buffers_claim_thread(void)
{
	own_thread = identity_thread();
}

uint64_t buffers_callback_count(void)
{
	return callback_count;
}

size_t buffers_latest_bytes(void)
{
	return latest_bytes;
}

bool buffers_are_held(void)
{
	struct in_flight_buffer oldest;
	return in_flight_oldest(&oldest, 1);
}

uint64_t buffers_complete_until_ns(uint64_t flushed_ns)
{
	struct in_flight_buffer oldest;
	bool held = in_flight_oldest(&oldest, 1) && oldest.since_ns < flushed_ns;
	return (held ? oldest.since_ns : flushed_ns) - RECORD_DELAY_NS;
}

void buffers_report_drops(void)
{
	size_t dropped = 0;
	if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
		EMIT(cutide, lost, .count = dropped, .reason = "CUPTI had no buffer for them");
}

void buffers_lock(void)
{
	pthread_mutex_lock(&lock);
}

void buffers_unlock(void)
{
	pthread_mutex_unlock(&lock);
}
