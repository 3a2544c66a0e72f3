#include "tracepoints/cupti/hooks.h"

#include <string.h>

#include "tracepoints/cupti/calls.h"
#include "tracepoints/cupti/grace.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/subscription.h"
#include "tracepoints/process/clock.h"

/* More references than all activity kinds together hold. */
#define REFERENCES 8
/* Each time that kinds are enabled late, CUPTI 13.0 keeps up to this many for good. */
#define KEPT_REFERENCES 11
/* Dropping the references of more such times would hold the program up for too long. */
#define MAX_ENABLINGS 4
/* How long running threads get to reach a gate or a hook. */
#define REACHING_NS (2 * NS_PER_MS)

#define RUNTIME CUPTI_CB_DOMAIN_RUNTIME_API
#define DRIVER CUPTI_CB_DOMAIN_DRIVER_API

static const char *const ASTRAY = "a thread was inside a CUDA call just as tracing began, after "
				  "which detaching could crash the program";
static const char *const TOO_DEEP = "tracing began many times with no chance to detach in between, "
				    "and detaching now would hold the program up";
static const char *const SHARED = "another tool has taken it over for a time, after which "
				  "detaching could crash the program";

static bool runtime_pins[CALLS_MAX], driver_pins[CALLS_MAX];
static unsigned enablings;
static atomic_bool visited;
static const char *_Atomic obstacle;

static bool *pins_of(CUpti_CallbackDomain api)
{
	return api == RUNTIME ? runtime_pins : driver_pins;
}

static void refer(CUpti_CallbackDomain api, CUpti_CallbackId id, bool add)
{
	(api == RUNTIME ? cupti.ActivityEnableRuntimeApi : cupti.ActivityEnableDriverApi)(id, add);
}

static void pin_call(CUpti_CallbackDomain api, CUpti_CallbackId id)
{
	for (int i = 0; i < REFERENCES; i++)
		refer(api, id, true);
	if (!calls_is_selected(api, id))
		refer(api, id, false);
	pins_of(api)[id] = true;
}

static void pin(CUpti_CallbackDomain api, bool queries_too)
{
	for (CUpti_CallbackId id = 1; id < calls_end(api); id++)
		if (!pins_of(api)[id] && (queries_too || !calls_is_query(api, id)))
			pin_call(api, id);
}

/* A thread that enters is held up. So one that leaves had entered before the hook was set. */
static void watch_new_hook(CUpti_CallbackId id, const void *data)
{
	(void)id;
	visited = true;
	if (((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_EXIT)
		obstacle = ASTRAY;
	else
		idle_wait_in_hook();
}

/*
 * With the gates closed, nearly every thread stands still. One that makes a call past them, just as
 * its hook is set, cannot be stopped, but it is seen.
 */
static void pin_running_runtime(void)
{
	if (!subscription_take()) {
		obstacle = SHARED;
		return;
	}
	visited = false;
	idle_hold_waits(true);
	idle_hold_hooks(true);
	clock_sleep_ns(REACHING_NS);
	for (CUpti_CallbackId id = 1; id < calls_end(RUNTIME); id++) {
		if (!runtime_pins[id]) {
			subscription_listen(RUNTIME, id, watch_new_hook);
			pin_call(RUNTIME, id);
		}
	}
	for (CUpti_CallbackId id = 1; id < calls_end(RUNTIME); id++)
		subscription_ignore(RUNTIME, id);
	idle_hold_hooks(false);
	idle_hold_waits(false);
	if (visited)
		grace_await();
	subscription_release();
}

static bool is_runtime_pinned(void)
{
	return !memchr(runtime_pins + 1, false, calls_end(RUNTIME) - 1);
}

void hooks_pin(enum hooks hooks)
{
	if (!calls_can_be_chosen())
		return;
	if (hooks == HOOKS_ALL && hooks_can_be_removed() && !is_runtime_pinned())
		pin_running_runtime();
	if (hooks >= HOOKS_BUT_QUERIES)
		pin(RUNTIME, hooks == HOOKS_ALL);
	if (hooks >= HOOKS_DRIVER)
		pin(DRIVER, hooks == HOOKS_ALL);
}

static unsigned most_references(CUpti_CallbackDomain api, CUpti_CallbackId id)
{
	if (!pins_of(api)[id])
		return REFERENCES;
	return 2 * REFERENCES + KEPT_REFERENCES * enablings +
	       (api == RUNTIME ? idle_waiting_threads() : 0);
}

static void remove_hook(CUpti_CallbackDomain api, CUpti_CallbackId id)
{
	for (unsigned i = 0; i < most_references(api, id); i++)
		refer(api, id, false);
}

static void remove_from_queries(CUpti_CallbackDomain api)
{
	for (CUpti_CallbackId id = 1; id < calls_end(api); id++)
		if (calls_is_query(api, id) && !calls_is_selected(api, id))
			remove_hook(api, id);
}

void hooks_remove_from_queries(void)
{
	if (!calls_can_be_chosen())
		return;
	remove_from_queries(RUNTIME);
	remove_from_queries(DRIVER);
}

/*
 * Whenever a call is disabled, CUPTI searches for one that is still enabled, from the first on. So
 * the first stays enabled until last, unless that would set a new hook.
 */
static void remove_from_all(CUpti_CallbackDomain api)
{
	bool keeps_first = pins_of(api)[1];
	if (keeps_first)
		refer(api, 1, true);
	for (CUpti_CallbackId id = 2; id < calls_end(api); id++)
		remove_hook(api, id);
	if (keeps_first)
		refer(api, 1, false);
	remove_hook(api, 1);
}

static void hold_thread(CUpti_CallbackId id, const void *data)
{
	(void)id, (void)data;
	idle_wait_in_hook();
}

void hooks_remove_all(void)
{
	calls_select(CALLS_NONE, false);
	idle_hold_hooks(true);
	for (CUpti_CallbackId id = 1; id < calls_end(RUNTIME); id++)
		if (runtime_pins[id])
			subscription_listen(RUNTIME, id, hold_thread);
	clock_sleep_ns(REACHING_NS);
	if (calls_can_be_chosen()) {
		remove_from_all(RUNTIME);
		remove_from_all(DRIVER);
	}
	idle_hold_hooks(false);
	grace_await();
}

/* CUPTI 12 is safe only if it starts before the contexts; see settings.c. */
static bool is_ever_finalized(void)
{
	return idle_is_possible() && cupti.version >= CUPTI_13_0;
}

bool hooks_can_be_removed(void)
{
	return is_ever_finalized() && !obstacle;
}

const char *hooks_obstacle(void)
{
	return is_ever_finalized() ? obstacle : NULL;
}

void hooks_note_enabling(void)
{
	if (++enablings > MAX_ENABLINGS && !obstacle)
		obstacle = TOO_DEEP;
}

void hooks_reset(bool finalized)
{
	/* The other tool may or may not finalize CUPTI, so the references cannot be counted. */
	if (!finalized && !obstacle && (enablings || memchr(driver_pins, true, sizeof driver_pins)))
		obstacle = SHARED;
	enablings = 0;
	memset(runtime_pins, 0, sizeof runtime_pins);
	memset(driver_pins, 0, sizeof driver_pins);
}
