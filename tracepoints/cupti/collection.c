#include "tracepoints/cupti/collection.h"

#include "tracepoints/cupti/buffers.h"
#include "tracepoints/cupti/call_log.h"
#include "tracepoints/cupti/calls.h"
#include "tracepoints/cupti/correlations.h"
#include "tracepoints/cupti/definitions.h"
#include "tracepoints/cupti/driver.h"
#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/graph_nodes.h"
#include "tracepoints/cupti/hooks.h"
#include "tracepoints/cupti/host_functions.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/in_flight.h"
#include "tracepoints/cupti/kinds.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/observer.h"
#include "tracepoints/cupti/retention.h"
#include "tracepoints/cupti/settings.h"
#include "tracepoints/cupti/startup.h"
#include "tracepoints/cupti/subscription.h"
#include "tracepoints/cupti/unfinished.h"
#include "tracepoints/cupti/watermark.h"
#include "tracepoints/process/clock.h"

/* A call of the runtime, and so its record, ends later than its call of the driver. */
#define CALL_LOG_MARGIN_NS (200 * NS_PER_MS)

static enum {
	DETACHED, /* CUPTI may not have started, so no function of it may be called */
	OFF,
	ON,
	DRAINING, /* off, but a running kernel holds a buffer back, or kinds are retained */
	YIELDED,  /* to another tool, until tracing is off and asked for again */
	FAILED
} state;
static bool ever_on, before_context;
static bool used;	/* CUPTI has traced since it was attached */
static unsigned traced; /* the enabled kinds, while ON */
static uint64_t callbacks_at_flush;

static void give_up(const char *what, CUptiResult result)
{
	state = FAILED;
	notices_warn(NOTICE_NO_GPU, "GPU work is not traced: CUPTI refused %s with %s. %s", what,
		     library_error(result),
		     result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
			     ? "Run the program without the other profiler or debugger"
			     : "`cutide doctor` may tell why");
}

/* For when CUPTI is no longer ours. */
static void forget_selection(bool finalized)
{
	kinds_reset();
	hooks_reset(finalized);
	retention_note_selection(0);
	observer_select(0);
}

/* Gives way to another tool. The kinds stay enabled: disabling them would silence that tool too. */
static void yield(void)
{
	state = YIELDED;
	forget_selection(false);
	buffers_lock();
	watermark_close(0);
	in_flight_abandon();
	buffers_unlock();
	notices_warn(ever_on ? NOTICE_INCOMPLETE : NOTICE_NO_GPU,
		     "%s is not traced: another tool in the process, such as a framework's "
		     "profiler, has taken CUPTI. Run the program without it",
		     ever_on ? "Later GPU work" : "GPU work");
}

static void select_kinds(unsigned enabled, bool injecting)
{
	CUptiResult result;
	before_context =
		(before_context || injecting) && enabled & ENABLED_CALLS && !startup_is_over();
	enum phase phase = injecting	    ? PHASE_INJECTION
			   : before_context ? PHASE_BEFORE_CONTEXT
					    : PHASE_RUNNING;
	traced = enabled;
	unsigned selected = enabled | retention_kinds(enabled);
	const char *refused = kinds_select(selected, phase, &result);
	retention_note_selection(selected);
	observer_select(refused ? 0 : enabled);
	if (!refused)
		return;
	give_up(refused, result);
	kinds_select(0, PHASE_RUNNING, &result);
}

static void start(unsigned enabled, uint64_t process_start_ns)
{
	calls_init();
	if (subscription_is_taken()) {
		yield();
		return;
	}
	CUptiResult result = settings_apply();
	if (result != CUPTI_SUCCESS) {
		give_up("to start", result);
		return;
	}
	/* Unified memory takes buffers between sessions too, and another tool may have got them. */
	if (state == OFF && used) {
		cupti.ActivityFlushAll(0);
		in_flight_abandon();
	}
	buffers_lock();
	retention_end(clock_now_ns());
	buffers_unlock();
	state = ON;
	select_kinds(enabled, process_start_ns != 0);
	if (state != ON)
		return;
	ever_on = used = true;
	buffers_lock();
	watermark_open(process_start_ns ? process_start_ns : clock_now_ns());
	buffers_unlock();
}

/*
 * CUPTI does not tell a tool that another has replaced its buffer callbacks. So this makes enough
 * probe calls to fill a buffer, and sees whether CUPTI asks us for the next; it does so even while
 * a long kernel holds all other buffers back. That spares most tests of the subscription, each of
 * which could deny it to a tool that starts at that very moment.
 */
static bool cupti_uses_our_buffers(void)
{
	/* The probe's records must not take the program's room, or be counted as lost. */
	if (!calls_include_probe() || in_flight_is_half_full())
		return false;
	uint64_t before = buffers_callback_count();
	for (size_t left = buffers_latest_bytes() / sizeof(CUpti_ActivityAPI) + 2; left; left--)
		if (!driver_major() || buffers_callback_count() != before)
			return true;
	return false;
}

/* That tool may finalize CUPTI at any time, so our next start needs an idle moment. */
static void leave_to_other_tool(void)
{
	in_flight_abandon();
	forget_selection(false);
	state = DETACHED;
}

/* A failed probe is no proof: just after it is switched on, CUPTI sometimes asks for no buffer. */
static void check_for_other_tool(void)
{
	if (state == ON && !kinds_are_waiting() && !cupti_uses_our_buffers() &&
	    subscription_is_taken())
		yield();
	/* No session needs the buffers in flight, and our flushes would disturb the other tool. */
	if (state == DRAINING && subscription_is_taken())
		leave_to_other_tool();
}

static void flush(bool forced)
{
	if (state != ON && state != DRAINING)
		return;
	uint64_t began_ns = clock_now_ns();
	cupti.ActivityFlushAll(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
	buffers_report_drops();
	buffers_lock();
	bool drained = state == DRAINING && !buffers_are_held() && !retention_kinds(0);
	definitions_repeat_if_cheap(true);
	uint64_t complete_ns = forced || drained ? began_ns : buffers_complete_until_ns(began_ns);
	host_functions_emit(complete_ns);
	call_log_trim(complete_ns - CALL_LOG_MARGIN_NS);
	watermark_write(complete_ns);
	buffers_unlock();
	if (drained)
		state = OFF;
}

static void widen(unsigned enabled, uint64_t process_start_ns)
{
	observer_prepare(enabled);
	if (!idle_hold_for_switch()) {
		if (idle_switch_is_blocked())
			notices_add(state == ON ? NOTICE_INCOMPLETE : NOTICE_WAITING,
				    "GPU work was not traced for a time: CUPTI can be switched on "
				    "safely only between launches and allocations, and one of the "
				    "program's did not return.");
		return;
	}
	if (state == ON)
		select_kinds(traced | enabled, false);
	else
		start(enabled, process_start_ns);
	idle_release();
}

static void stop(void)
{
	uint64_t closed_ns = clock_now_ns();
	buffers_lock();
	watermark_close(closed_ns);
	buffers_unlock();
	select_kinds(0, false);
	buffers_lock();
	retention_begin(closed_ns, calls_include_probe());
	buffers_unlock();
	/* The probe call. */
	driver_major();
	state = DRAINING;
}

static void narrow(unsigned enabled)
{
	if (!idle_hold_for_switch())
		return;
	if (enabled)
		select_kinds(traced & enabled, false);
	else
		stop();
	idle_release();
	if (!enabled)
		flush(false);
}

bool collection_load(bool quietly)
{
	bool loaded = library_load(quietly);
	if (!loaded && !quietly)
		state = FAILED;
	return loaded;
}

void collection_attach(bool injecting)
{
	/* CUPTI starts in the first call that needs it to. */
	settings_attach(!subscription_is_taken(), injecting);
	state = OFF;
	used = false;
}

bool collection_is_detached(void)
{
	return state == DETACHED;
}

bool collection_is_on(void)
{
	return state == ON;
}

bool collection_can_detach(void)
{
	return (state == OFF || state == DRAINING) && used && hooks_can_be_removed() &&
	       !retention_has_lapsed();
}

bool collection_retains(void)
{
	return state == DRAINING && retention_kinds(0) && !retention_is_for_good();
}

void collection_stay(void)
{
	check_for_other_tool();
	if (state != DRAINING || !idle_hold_for_switch())
		return;
	retention_give_up();
	select_kinds(0, false);
	idle_release();
}

bool collection_counts_unified(void)
{
	return kinds_count_unified();
}

void collection_stop_unified(void)
{
	if (subscription_is_taken()) {
		leave_to_other_tool();
	} else if (idle_hold_contexts()) {
		kinds_stop_unified();
		idle_release();
	}
}

size_t collection_detach(void)
{
	/* The subscription keeps other tools out meanwhile. If one has it, CUPTI is that tool's. */
	bool ours = subscription_take();
	if (ours) {
		state = DRAINING;
		/* Finalizing frees what a hook works on, and most calls pass no gate. */
		hooks_remove_all();
		buffers_keep_smallest(true);
		flush(true);
		subscription_finalize();
		buffers_keep_smallest(false);
		buffers_lock();
		correlations_restart();
		graph_nodes_forget();
		retention_reset();
		buffers_unlock();
	}
	forget_selection(ours);
	state = DETACHED;
	settings_forget();
	return in_flight_abandon();
}

void collection_select(unsigned enabled, uint64_t process_start_ns)
{
	if (state == ON && enabled == traced)
		select_kinds(traced, false);
	else if (state == ON)
		check_for_other_tool();
	if (state == ON ? enabled & ~traced : (state == OFF || state == DRAINING) && enabled)
		widen(enabled, process_start_ns);
	if (state == ON && traced & ~enabled)
		narrow(enabled);
	/* The other tool may finalize CUPTI at any time. */
	if (state == YIELDED && !enabled)
		state = DETACHED;
}

bool collection_has_failed(void)
{
	return state == FAILED;
}

bool collection_is_waiting(void)
{
	return state == ON && kinds_are_waiting();
}

void collection_flush(void)
{
	/* A capture may never end, or end unobserved. */
	graph_nodes_stop_listening();
	if (buffers_callback_count() == callbacks_at_flush)
		check_for_other_tool();
	/* Not forced: that would deliver a running kernel without its times, and never again. */
	flush(false);
	if (state == ON || state == DRAINING)
		unfinished_report();
	if (state == ON)
		settings_remark();
	callbacks_at_flush = buffers_callback_count();
}

void collection_finish(void)
{
	check_for_other_tool();
	flush(true);
	state = FAILED;
}
