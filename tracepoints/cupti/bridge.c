/*
 * The entry point and the thread of the CUPTI bridge. The driver loads the bridge inside cuInit(),
 * as CUDA_INJECTION64_PATH asks; that moment is "the injection". From then on the bridge's thread
 * follows the LTTng sessions, flushes CUPTI and repeats the definitions.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracepoints/contents/contents.h"
#include "tracepoints/cupti/allocator.h"
#include "tracepoints/cupti/attachment.h"
#include "tracepoints/cupti/buffers.h"
#include "tracepoints/cupti/collection.h"
#include "tracepoints/cupti/definitions.h"
#include "tracepoints/cupti/driver.h"
#include "tracepoints/cupti/duty_cycle.h"
#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/ending.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/observer.h"
#include "tracepoints/cupti/watermark.h"
#include "tracepoints/process/announce.h"
#include "tracepoints/process/cancellation.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"

#define FLUSH_PERIOD_NS (100 * NS_PER_MS)
#define REPEAT_PERIOD_NS NS_PER_S
/* Unified memory must be switched on between the end of cuInit() and the program's first use. */
#define STARTING_PERIOD_NS NS_PER_MS
#define STARTING_LIMIT_NS (30 * NS_PER_S)

__attribute__((visibility("default"))) int InitializeInjection(void);

/* The thread in cuInit() uses these first, and then only the bridge's thread does. */
static unsigned last_enabled; /* the enabled kinds at the last poll */
static bool devices_known, window_open;
static bool session_seen; /* at the last repetition, a session's filter took this process */
static uint64_t repeated_ns;
static uint32_t starting_thread; /* while the driver's start-up is being timed */
static uint64_t injected_ns;
static struct gate *gate;

static void repeat_definitions(void)
{
	buffers_lock();
	session_seen = window_open ? definitions_repeat() : definitions_repeat_process();
	buffers_unlock();
	notices_repeat();
	repeated_ns = clock_now_ns();
}

/* CUPTI takes 2 s to stop the counters of unified memory, so they are not started lightly. */
static bool counts_unified(unsigned enabled, bool injecting)
{
	static bool from_start;
	from_start = enabled && (from_start || injecting);
	return !duty_cycle_is_set() && (from_start || !idle_is_possible() || gate->uses_unified);
}

static void select_records(unsigned enabled, bool open, uint64_t process_start_ns)
{
	bool injecting = !injected_ns;
	/* LTTng enables a session's events one by one, so a set counts once two polls agree. */
	bool stable = open && enabled && (injecting || enabled == last_enabled);
	if (stable && (duty_cycle_is_set() || !(enabled & ENABLED_UNIFIED)))
		notices_add(
			NOTICE_NO_UNIFIED,
			"Unified memory and its prefetches are not traced at the level gpu, or on "
			"a duty cycle.");
	static bool unified_put_off;
	bool counts = counts_unified(enabled, injecting);
	if (counts && unified_put_off && enabled & ENABLED_UNIFIED)
		notices_add(NOTICE_NO_UNIFIED,
			    "Unified memory was not traced for up to 0.1 s after "
			    "the program began to use it.");
	unified_put_off = !counts && enabled & ENABLED_UNIFIED;
	if (!counts)
		enabled &= ~ENABLED_UNIFIED;
	collection_select(open ? enabled : 0, process_start_ns);
}

/* How long it is until CUPTI must trace: 0 if now, and UINT64_MAX if nothing asks for it. */
static uint64_t opens_in_ns(unsigned enabled)
{
	uint64_t for_ns;
	return !enabled ? UINT64_MAX : duty_cycle_is_open(&for_ns) ? 0 : for_ns;
}

/*
 * The enabled kinds, or 0 if no session records this process. A session enables its events in all
 * of a user's processes, even if its filter takes only one.
 */
static unsigned enabled_here(void)
{
	unsigned enabled = enabled_kinds();
	if (enabled && !last_enabled) {
		buffers_lock();
		session_seen = definitions_repeat_process();
		buffers_unlock();
	}
	return session_seen ? enabled : 0;
}

/*
 * Makes CUPTI trace what the sessions and the duty cycle ask for. Returns how long that stays
 * right, unless a session changes.
 */
static uint64_t follow_sessions(uint64_t process_start_ns)
{
	unsigned enabled = enabled_here();
	if (injected_ns)
		attachment_prepare(opens_in_ns(enabled));
	else
		attachment_init(opens_in_ns(enabled) <= attachment_lead_ns());
	uint64_t valid_ns;
	bool open = duty_cycle_is_open(&valid_ns), began = enabled && !last_enabled;
	select_records(enabled, open, process_start_ns);
	if (began || (last_enabled && !enabled)) {
		ending_catch_crashes(began);
		if (gate)
			gate->before_exit = began ? ending_hold_quick_exit : NULL;
	}
	bool opened = open && !window_open;
	window_open = open;
	if (began)
		duty_cycle_announce();
	if (began || (enabled && opened))
		repeat_definitions();
	if (last_enabled && !enabled && !collection_has_failed())
		notices_expire();
	if (enabled && enabled == last_enabled && (enabled & ENABLED_WORK) != ENABLED_WORK &&
	    !starting_thread)
		notices_add(NOTICE_INCOMPLETE, "Some GPU work is not traced: enable all of "
					       "cutide:kernel, cutide:copy and cutide:memset.");
	last_enabled = enabled;
	/* Switching CUPTI takes time, in which a window may have closed or opened. */
	if (!enabled || duty_cycle_is_open(&valid_ns) != open)
		return enabled ? 0 : UINT64_MAX;
	return !open && valid_ns > attachment_lead_ns() ? valid_ns - attachment_lead_ns()
							: valid_ns;
}

static void describe_devices(void)
{
	int count = devices_known ? 0 : driver_device_count();
	for (int ordinal = 0; ordinal < count; ordinal++) {
		struct device_info device = driver_describe_device(ordinal);
		buffers_lock();
		definitions_add_device(&device);
		buffers_unlock();
		devices_known = true;
	}
}

/* Times the driver's start-up and describes the devices. True while it is still starting. */
static bool follow_driver(void)
{
	if (collection_is_waiting() || !driver_device_count())
		return true;
	/* CUPTI has no record of the cuInit() that loaded it. */
	if (starting_thread)
		EMIT(cutide, overhead, .thread = starting_thread, .start_ns = injected_ns,
		     .end_ns = clock_now_ns(), .kind = OVERHEAD_STARTUP);
	starting_thread = 0;
	describe_devices();
	return false;
}

/* Returns how long to wait before the next poll. */
static uint64_t poll_once(void)
{
	uint64_t began_ns = clock_now_ns();
	uint64_t valid_ns = follow_sessions(0);
	if (!last_enabled)
		starting_thread = 0;
	if (last_enabled && follow_driver() && began_ns - injected_ns < STARTING_LIMIT_NS)
		return STARTING_PERIOD_NS;
	uint64_t chosen_ns = clock_now_ns();
	collection_flush();
	if (last_enabled && began_ns - repeated_ns >= REPEAT_PERIOD_NS - FLUSH_PERIOD_NS)
		repeat_definitions();
	attachment_release(opens_in_ns(last_enabled));
	uint64_t period_ns = valid_ns < FLUSH_PERIOD_NS ? valid_ns : FLUSH_PERIOD_NS;
	uint64_t spent_ns = clock_now_ns() - chosen_ns;
	return spent_ns < period_ns ? period_ns - spent_ns : 0;
}

static void write_end(struct end end)
{
	uint64_t end_ns = clock_now_ns();
	/* After a crash the flush may never return, so the end is written first. */
	if (end.kind == ENDING_SIGNAL)
		EMIT(cutide, process_end, .time_ns = end_ns, .kind = (uint8_t)end.kind,
		     .code = end.code);
	follow_driver();
	collection_finish();
	repeat_definitions();
	if (end.kind != ENDING_SIGNAL)
		EMIT(cutide, process_end, .time_ns = end_ns, .kind = (uint8_t)end.kind,
		     .code = end.code, .work = watermark_total_work());
}

static void *bridge_thread(void *unused)
{
	pthread_setname_np(pthread_self(), "cutide-flush");
	buffers_claim_thread();
	idle_claim_thread();
	struct end end;
	for (bool ending = false; !ending;) {
		uint64_t wait_ns = poll_once();
		allocator_end_use();
		ending = ending_await(wait_ns, &end);
		allocator_begin_use();
	}
	if (last_enabled)
		write_end(end);
	allocator_end_use();
	ending_release();
	/* A thread that ends frees memory, and the program's exit handlers may yet fork. */
	for (;;)
		pause();
	return unused;
}

static void start_thread(void)
{
	/* The program's signals are for its own threads. */
	sigset_t all, saved;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	pthread_t thread;
	/* A thread may allocate even before its function begins. */
	allocator_begin_use();
	int error = pthread_create(&thread, NULL, bridge_thread, NULL);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (!error) {
		pthread_detach(thread);
		return;
	}
	allocator_end_use();
	ending_release();
	collection_select(0, 0);
	notices_warn(NOTICE_NO_GPU, "GPU work is not traced: cannot start a thread: %s",
		     strerror(error));
}

/* A notebook says so: its session is of one cell, even if CUDA starts in that cell. */
static bool is_traced_in_excerpts(void)
{
	const char *pid = getenv("CUTIDE_EXCERPT_PID");
	return duty_cycle_is_set() || (pid && strtol(pid, NULL, 10) == getpid());
}

/* Always reports success, which is 1: the program runs whether or not it can be traced. */
int InitializeInjection(void)
{
	static atomic_flag called = ATOMIC_FLAG_INIT;
	if (atomic_flag_test_and_set(&called))
		return 1;

	int saved_errno = errno, cancel_state = cancellation_disable();
	uint64_t entered_ns = clock_now_ns();
	ending_init();
	ending_catch_exit();
	allocator_init();
	driver_bind();
	gate = idle_init();
	observer_init(gate);
	definitions_init();
	duty_cycle_init();
	uint64_t process_start_ns = is_traced_in_excerpts() ? 0 : identity_start_ns() ?: entered_ns;
	follow_sessions(process_start_ns);
	announce_process(last_enabled != 0);
	injected_ns = clock_now_ns();
	if (last_enabled && process_start_ns) {
		starting_thread = identity_thread();
		contents_credit_startup(process_start_ns);
		EMIT(cutide, process_start, .time_ns = process_start_ns);
		EMIT(cutide, overhead, .thread = starting_thread, .start_ns = entered_ns,
		     .end_ns = injected_ns, .kind = OVERHEAD_TRACER);
	}
	start_thread();
	cancellation_restore(cancel_state);
	errno = saved_errno;
	return 1;
}
