/*
 * The bridge's life. The driver loads it inside cuInit(), as CUDA_INJECTION64_PATH asks. From then
 * on a thread of its own follows the LTTng sessions, flushes CUPTI and repeats the definitions.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracepoints/cupti/buffers.h"
#include "tracepoints/cupti/collection.h"
#include "tracepoints/cupti/definitions.h"
#include "tracepoints/cupti/driver.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/events/gpu_provider.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"

#define FLUSH_PERIOD_NS (100 * NS_PER_MS)
#define REPEAT_PERIOD_NS NS_PER_S
/* Unified memory must be switched on between the end of cuInit() and the program's first use. */
#define STARTING_PERIOD_NS NS_PER_MS
#define STARTING_LIMIT_NS (30 * NS_PER_S)
/* How long an exit waits for a last flush that makes no progress. */
#define EXIT_PATIENCE_NS (5 * NS_PER_S)

#define ENABLED(event) lttng_ust_tracepoint_enabled(cutide, event)

__attribute__((visibility("default"))) int InitializeInjection(void);

static _Atomic pid_t owner;
static sem_t exiting, finished;

/* These pass from the thread in cuInit() to the bridge's. */
static bool recording, ever_recorded, devices_known;
static uint64_t repeated_ns;
static uint32_t starting_thread; /* while the driver's start-up is being timed */
static uint64_t injected_ns;

static bool is_wanted(void)
{
	return ENABLED(kernel) || ENABLED(copy) || ENABLED(memset) || ENABLED(call) ||
	       ENABLED(sync) || ENABLED(event_record) || ENABLED(migration) || ENABLED(fault) ||
	       ENABLED(allocation) || ENABLED(overhead);
}

static bool wait_for(sem_t *signal, uint64_t duration_ns)
{
	uint64_t deadline_ns = clock_now_ns() + duration_ns;
	struct timespec deadline = { (time_t)(deadline_ns / NS_PER_S),
				     (long)(deadline_ns % NS_PER_S) };
	int result;
	do
		result = sem_clockwait(signal, CLOCK_MONOTONIC, &deadline);
	while (result != 0 && errno == EINTR);
	return result == 0;
}

/* The last flush is left to our thread: this one may have been interrupted inside CUPTI. */
static void on_exit_flush(void)
{
	/* A forked child has neither that thread nor a working CUPTI. */
	pid_t self = getpid();
	if (!atomic_compare_exchange_strong(&owner, &self, 0))
		return;
	sem_post(&exiting);
	uint64_t traffic;
	do
		traffic = buffers_traffic();
	while (!wait_for(&finished, EXIT_PATIENCE_NS) && traffic != buffers_traffic());
}

static void repeat_definitions(void)
{
	buffers_lock();
	definitions_repeat();
	buffers_unlock();
	notices_repeat();
	repeated_ns = clock_now_ns();
}

static void start_recording(uint64_t since_ns)
{
	collection_start();
	if (!ever_recorded) {
		/* Handlers run last first, and this one must run before those of CUPTI itself. */
		atexit(on_exit_flush);
		EMIT(cutide, process_start, since_ns);
	}
	recording = ever_recorded = true;
	repeat_definitions();
}

static void describe_devices(void)
{
	int count = devices_known ? 0 : driver_device_count();
	for (int ordinal = 0; ordinal < count; ordinal++) {
		struct device_payload device = driver_describe_device(ordinal);
		buffers_lock();
		definitions_add_device(&device);
		buffers_unlock();
		devices_known = true;
	}
}

/* True while the driver is still starting. */
static bool follow_driver(void)
{
	uint64_t now_ns = clock_now_ns();
	if (collection_is_waiting())
		return true;
	/* CUPTI has no record of the cuInit() that loaded it. */
	if (starting_thread && driver_device_count())
		EMIT(cutide, overhead, starting_thread, ((struct times){ injected_ns, now_ns }),
		     OVERHEAD_STARTUP);
	starting_thread = 0;
	describe_devices();
	return false;
}

/* Returns how long to wait for the next turn. */
static uint64_t take_turn(void)
{
	if (!is_wanted()) {
		if (recording)
			collection_stop();
		recording = false;
		return FLUSH_PERIOD_NS;
	}
	if (!recording)
		start_recording(clock_now_ns());
	if (follow_driver() && clock_now_ns() - injected_ns < STARTING_LIMIT_NS)
		return STARTING_PERIOD_NS;
	collection_flush();
	if (clock_now_ns() - repeated_ns >= REPEAT_PERIOD_NS - FLUSH_PERIOD_NS)
		repeat_definitions();
	return FLUSH_PERIOD_NS;
}

static void *run(void *unused)
{
	pthread_setname_np(pthread_self(), "cutide-flush");
	buffers_claim_thread();
	while (!wait_for(&exiting, take_turn()))
		continue;

	if (recording) {
		uint64_t end_ns = clock_now_ns();
		follow_driver();
		collection_finish();
		repeat_definitions();
		EMIT(cutide, process_end, end_ns);
	}
	sem_post(&finished);
	return unused;
}

static void start_thread(void)
{
	/* The program's signals are for its own threads. */
	sigset_t all, saved;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	pthread_t thread;
	int error = pthread_create(&thread, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (!error) {
		pthread_detach(thread);
		return;
	}
	owner = 0;
	collection_stop();
	notices_warn(NOTICE_NO_GPU, "GPU work is not traced: cannot start a thread: %s",
		     strerror(error));
}

/* Always reports success, which is 1: the program runs whether or not it can be traced. */
int InitializeInjection(void)
{
	static atomic_flag called = ATOMIC_FLAG_INIT;
	if (atomic_flag_test_and_set(&called))
		return 1;

	int saved_errno = errno;
	uint64_t entered_ns = clock_now_ns();
	owner = getpid();
	sem_init(&exiting, 0, 0);
	sem_init(&finished, 0, 0);
	atexit(on_exit_flush);
	driver_bind();
	if (is_wanted()) {
		uint64_t start_ns = identity_start_ns();
		start_recording(start_ns ? start_ns : entered_ns);
		starting_thread = identity_thread();
	}
	injected_ns = clock_now_ns();
	EMIT(cutide, overhead, identity_thread(), ((struct times){ entered_ns, injected_ns }),
	     OVERHEAD_TRACER);
	start_thread();
	errno = saved_errno;
	return 1;
}
