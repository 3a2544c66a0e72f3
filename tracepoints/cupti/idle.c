#include "tracepoints/cupti/idle.h"

#include <dlfcn.h>

#include "tracepoints/cupti/driver.h"
#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/ending.h"
#include "tracepoints/cupti/progress.h"
#include "tracepoints/process/clock.h"

#define POLL_NS 100000
/* How long one try watches the GPU before it leaves that to the next. */
#define WATCH_NS (20 * NS_PER_MS)
/* How long launches are slowed: this, and twice what the GPU needed for the work seen earlier. */
#define SLOWING_NS (3 * GATE_SLOW_NS)
#define MAX_SLOWING_NS (5 * NS_PER_S)
/* How long all calls are held up for the last of them, and their copies, to end. */
#define CLOSING_NS (15 * NS_PER_MS)
/* How long calls get to return before kinds are switched, while no other call is held up. */
#define RETURNING_NS (250 * NS_PER_MS)
/* After each vain slowing the program is left alone for twice as many times that long, up to: */
#define MAX_REST_FACTOR 128

static const char *const BUSY = "the GPU did not become idle, as when a kernel waits for the host";
static const char *const CHANGING = "the program was capturing a graph or setting up a context";
static const char *const FAILING = "the driver could not tell whether the GPU was idle";

static struct gate *gate;
static bool injected;
static const char *obstacle;
static uint64_t marked_ns; /* when the work that is being watched was marked; 0 if none is */
/* How long the program is left alone after tries for an idle moment, and for a switch, failed. */
static struct rest {
	uint64_t until_ns;
	unsigned factor; /* 0 if the last try did not fail */
} idle_rest, switch_rest;
static unsigned marked_destructions, enabled_at_start;

struct gate *idle_init(void)
{
	gate = dlsym(RTLD_DEFAULT, GATE_SYMBOL);
	if (gate && !gate->is_inside())
		gate = NULL;
	return gate;
}

void idle_claim_thread(void)
{
	injected = true;
	if (gate)
		gate->exempt_thread();
}

bool idle_is_possible(void)
{
	return gate && !gate->overrun && progress_is_available();
}

bool idle_has_seen_graphs(void)
{
	return gate && gate->uses_graphs;
}

static uint64_t calls_of(enum gate_group group)
{
	return gate->groups[group].calls;
}

static bool is_under_way(enum gate_group group)
{
	return GATE_UNDER_WAY(calls_of(group));
}

/*
 * Whether the marked work has ended; `mark` first marks all that has been issued. A mark would
 * spoil a capture, and no context may go while it is asked.
 */
static enum progress look(bool mark, enum gate_state contexts_after)
{
	gate->set(GATE_CONTEXTS, GATE_CLOSED);
	enum progress progress = PROGRESS_UNKNOWN;
	obstacle = CHANGING;
	if (!is_under_way(GATE_CONTEXTS) && !gate->captures) {
		bool stale = marked_destructions != gate->destructions;
		marked_destructions = gate->destructions;
		if (stale)
			progress_forget();
		progress = (mark || stale) && !progress_mark(gate) ? PROGRESS_UNKNOWN
								   : progress_query();
		obstacle = progress == PROGRESS_UNKNOWN ? FAILING : BUSY;
	}
	gate->set(GATE_CONTEXTS, contexts_after);
	return progress;
}

/* Sleeps for a moment. False if it is time to give up, or the reason to try may have gone. */
static bool pause_before(uint64_t deadline_ns)
{
	clock_sleep_ns(POLL_NS);
	return clock_now_ns() < deadline_ns && !ending_has_begun() &&
	       !enabled_kinds() == !enabled_at_start;
}

/* Watches the work that had been issued at the first try, and holds up no launch. */
static bool watch(uint64_t deadline_ns)
{
	enum progress progress = look(!marked_ns, GATE_OPEN);
	if (!marked_ns && progress != PROGRESS_UNKNOWN)
		marked_ns = clock_now_ns();
	while (progress == PROGRESS_RUNNING && clock_now_ns() < marked_ns + WATCH_NS &&
	       pause_before(deadline_ns))
		progress = look(false, GATE_OPEN);
	if (progress == PROGRESS_UNKNOWN && obstacle == FAILING)
		marked_ns = 0;
	return progress == PROGRESS_DONE;
}

/* Closes all gates. True if no launch came since `launches`, and all calls and work then ended. */
static bool close_gates(uint64_t launches)
{
	uint64_t deadline_ns = clock_now_ns() + CLOSING_NS;
	gate->set(GATE_LAUNCHES, GATE_CLOSED);
	if (calls_of(GATE_LAUNCHES) != launches)
		return false;
	gate->set(GATE_WAITS, GATE_CLOSED);
	gate->set(GATE_OTHERS, GATE_CLOSED);
	while (is_under_way(GATE_WAITS) || is_under_way(GATE_OTHERS))
		if (!pause_before(deadline_ns))
			return false;
	enum progress progress = look(true, GATE_CLOSED);
	while (progress == PROGRESS_RUNNING && pause_before(deadline_ns))
		progress = look(false, GATE_CLOSED);
	return progress == PROGRESS_DONE;
}

static void set_gates(enum gate_state state)
{
	gate->set(GATE_CONTEXTS, state);
	gate->set(GATE_LAUNCHES, state);
	gate->set(GATE_WAITS, GATE_OPEN);
	gate->set(GATE_OTHERS, GATE_OPEN);
}

/* Slows the launches, so that the GPU runs out of work even if the program never waits for it. */
static bool drain(uint64_t deadline_ns)
{
	uint64_t marked_launches = UINT64_MAX;
	set_gates(GATE_SLOW);
	do {
		uint64_t launches = calls_of(GATE_LAUNCHES);
		if (GATE_UNDER_WAY(launches) || is_under_way(GATE_CONTEXTS))
			continue;
		enum progress progress = look(launches != marked_launches, GATE_SLOW);
		marked_launches = launches;
		if (progress == PROGRESS_UNKNOWN)
			break;
		if (progress == PROGRESS_DONE && close_gates(launches))
			return true;
		if (progress == PROGRESS_DONE) {
			/* What waited at a closed gate must get through before it closes again. */
			set_gates(GATE_SLOW);
			clock_sleep_ns(NS_PER_MS);
		}
	} while (pause_before(deadline_ns));
	set_gates(GATE_OPEN);
	return false;
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void rest_after(struct rest *rest, uint64_t wasted_ns)
{
	rest->factor = (unsigned)least(2 * rest->factor ?: 2, MAX_REST_FACTOR);
	rest->until_ns = clock_now_ns() + rest->factor * wasted_ns;
}

bool idle_begin(uint64_t limit_ns)
{
	uint64_t deadline_ns = clock_now_ns() + least(limit_ns, MAX_SLOWING_NS);
	enabled_at_start = enabled_kinds();
	if (clock_now_ns() < idle_rest.until_ns || !watch(deadline_ns))
		return false;
	uint64_t began_ns = clock_now_ns(), needed_ns = began_ns - marked_ns;
	marked_ns = 0;
	if (drain(least(deadline_ns, began_ns + SLOWING_NS + 2 * needed_ns))) {
		progress_clear();
		idle_forget_failures();
		return true;
	}
	rest_after(&idle_rest, clock_now_ns() - began_ns);
	return false;
}

void idle_release(void)
{
	if (gate)
		set_gates(GATE_OPEN);
}

bool idle_hold_contexts(void)
{
	if (!gate || !injected)
		return true;
	uint64_t deadline_ns = clock_now_ns() + CLOSING_NS;
	gate->set(GATE_CONTEXTS, GATE_CLOSED);
	while (is_under_way(GATE_CONTEXTS)) {
		if (clock_now_ns() > deadline_ns) {
			idle_release();
			return false;
		}
		clock_sleep_ns(POLL_NS);
	}
	return true;
}

bool idle_hold_for_switch(void)
{
	if (!gate || !injected)
		return true;
	if (clock_now_ns() < switch_rest.until_ns)
		return false;
	uint64_t deadline_ns = clock_now_ns() + RETURNING_NS;
	gate->set(GATE_LAUNCHES, GATE_CLOSED);
	gate->set(GATE_OTHERS, GATE_CLOSED);
	while (is_under_way(GATE_LAUNCHES) || is_under_way(GATE_OTHERS)) {
		if (gate->waiting)
			deadline_ns = least(deadline_ns, clock_now_ns() + CLOSING_NS);
		if (clock_now_ns() > deadline_ns || ending_has_begun()) {
			idle_release();
			rest_after(&switch_rest, CLOSING_NS);
			return false;
		}
		clock_sleep_ns(POLL_NS);
	}
	switch_rest = (struct rest){ 0 };
	return idle_hold_contexts();
}

bool idle_switch_is_blocked(void)
{
	return switch_rest.factor;
}

void idle_hold_waits(bool hold)
{
	gate->set(GATE_WAITS, hold ? GATE_CLOSED : GATE_OPEN);
}

void idle_hold_hooks(bool hold)
{
	gate->set(GATE_HOOKS, hold ? GATE_CLOSED : GATE_OPEN);
}

void idle_wait_in_hook(void)
{
	gate->wait(GATE_HOOKS);
}

unsigned idle_waiting_threads(void)
{
	return gate ? gate->waiting : 0;
}

void idle_forget_work(void)
{
	marked_ns = 0;
}

void idle_forget_failures(void)
{
	idle_rest = (struct rest){ 0 };
}

const char *idle_obstacle(void)
{
	return !idle_is_possible() ? "this process's CUDA calls cannot be held up" : obstacle ?: BUSY;
}
