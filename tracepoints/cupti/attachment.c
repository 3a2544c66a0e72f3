#include "tracepoints/cupti/attachment.h"

#include "tracepoints/cupti/collection.h"
#include "tracepoints/cupti/ending.h"
#include "tracepoints/cupti/hooks.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/library.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/cupti/progress.h"
#include "tracepoints/cupti/retention.h"
#include "tracepoints/process/clock.h"

/* The soak test has a bridge with these at 1, which detaches between any two windows. */
#ifndef MIN_LEAD_NS
#define MIN_LEAD_NS (60 * NS_PER_MS)
#define MAX_LEAD_NS (60 * NS_PER_S)
/* Over a shorter time, being detached saves less than detaching and attaching cost. */
#define MIN_ABSENCE_NS (150 * NS_PER_MS)
#endif
/* Stopping unified memory's counters leaves the bridge deaf for 2 s, so it first waits this long.
 */
#define LINGER_NS (3 * NS_PER_S)
/* Retained kinds cost nearly as much as tracing, so a detach is awaited only for this long. */
#define MAX_RETENTION_NS (30 * NS_PER_S)
/*
 * What a process grows by when CUPTI is finalized, for each context, besides the buffers that CUPTI
 * keeps; and what it grows by once. docs/benchmarks.md has the measurements.
 */
#define LEAK_BYTES ((size_t)128 << 10)
#define FIRST_LEAK_BYTES ((size_t)20 << 20)
#define MAX_LEAKED_MB 128
#define STAYS "CUPTI stays attached, which slows launches until the program ends: "

static uint64_t lead_ns = MIN_LEAD_NS;
static uint64_t attaching_ns; /* how long it last took to attach, from the first try */
static uint64_t needed_ns;    /* when CUPTI was last needed */
static bool was_unneeded;     /* so the process is traced only in part */
static size_t leaked_bytes = FIRST_LEAK_BYTES, largest_leak_bytes;
static uint64_t seeking_since_ns;
static enum seeking {
	SEEKING_NOTHING,
	SEEKING_TO_ATTACH,
	SEEKING_TO_DETACH
} seeking;

/* Whether one more finalization could pass the cap. */
static bool has_leaked_enough(void)
{
	return leaked_bytes + largest_leak_bytes > (size_t)MAX_LEAKED_MB * 1000 * 1000;
}

static bool begin_idle(enum seeking purpose, uint64_t limit_ns)
{
	/* The process must not get as far as the driver's exit handlers while we call it. */
	if (!seeking_since_ns)
		ending_catch_exit();
	if (seeking != purpose) {
		idle_forget_work();
		seeking_since_ns = clock_now_ns();
	}
	seeking = purpose;
	if (!idle_is_possible() || !idle_begin(limit_ns))
		return false;
	seeking = SEEKING_NOTHING;
	return true;
}

static void attach(bool injecting)
{
	collection_attach(injecting);
	/* The last flush must come before the exit handlers of CUPTI itself. */
	ending_catch_exit();
}

void attachment_init(bool needed)
{
	needed_ns = clock_now_ns();
	if ((needed || !idle_is_possible() || library_load_if_12()) && collection_load(!needed))
		attach(true);
}

static void try_to_attach(void)
{
	if (!collection_load(false) || !begin_idle(SEEKING_TO_ATTACH, UINT64_MAX))
		return;
	attach(false);
	idle_release();
	attaching_ns = clock_now_ns() - seeking_since_ns;
}

/* The lead grows after a window that opened without CUPTI, and else nears twice what was needed. */
static void adapt_lead(bool late)
{
	uint64_t enough_ns = 2 * attaching_ns > MIN_LEAD_NS ? 2 * attaching_ns : MIN_LEAD_NS;
	lead_ns = late ? 4 * lead_ns : lead_ns - lead_ns / 4;
	lead_ns = lead_ns < enough_ns ? enough_ns : lead_ns;
	lead_ns = lead_ns > MAX_LEAD_NS ? MAX_LEAD_NS : lead_ns;
}

static void say_why_cupti_stays(void)
{
	if (cupti.version < CUPTI_13_0 && was_unneeded && collection_is_on())
		notices_add(NOTICE_REMARK, STAYS "only that of CUDA 13 can safely be detached.");
	else if (has_leaked_enough())
		notices_add(NOTICE_REMARK,
			    STAYS "it leaks memory each time that it detaches, and has reached the "
				  "limit of %d MB.",
			    MAX_LEAKED_MB);
	else if (hooks_obstacle() && collection_is_on())
		notices_add(NOTICE_REMARK, STAYS "%s.", hooks_obstacle());
	else if (retention_has_lapsed() && hooks_can_be_removed())
		notices_add(NOTICE_REMARK,
			    STAYS "it could not detach soon after tracing, and doing so later can "
				  "make a CUDA graph fail.");
}

void attachment_prepare(uint64_t opens_in_ns)
{
	static uint64_t opened_in_ns = UINT64_MAX; /* at the last call */
	bool near = opens_in_ns <= lead_ns, in_session = opens_in_ns != UINT64_MAX;
	if (seeking == (near ? SEEKING_TO_DETACH : SEEKING_TO_ATTACH))
		seeking = SEEKING_NOTHING;
	if (in_session != (opened_in_ns != UINT64_MAX))
		idle_forget_failures();
	was_unneeded = was_unneeded || opens_in_ns;
	if (in_session)
		say_why_cupti_stays();
	if (near && collection_is_detached())
		try_to_attach();
	bool late = !opens_in_ns && collection_is_detached();
	if (late)
		notices_add(NOTICE_WAITING,
			    "GPU work was not traced for a time: CUPTI can start safely only while "
			    "the GPU is idle, and %s. A program that is recorded from its start "
			    "needs no such moment.",
			    idle_obstacle());
	if (!opens_in_ns && opened_in_ns && opened_in_ns != UINT64_MAX)
		adapt_lead(late);
	if (near)
		needed_ns = clock_now_ns();
	opened_in_ns = opens_in_ns;
}

void attachment_release(uint64_t opens_in_ns)
{
	bool possible = collection_can_detach() && !has_leaked_enough();
	if (collection_retains() && (!possible || retention_spent_ns() > MAX_RETENTION_NS))
		collection_stay();
	if (opens_in_ns < lead_ns + MIN_ABSENCE_NS || !possible || !collection_can_detach())
		return;
	if (collection_counts_unified()) {
		if (clock_now_ns() - needed_ns >= LINGER_NS)
			collection_stop_unified();
		return;
	}
	if (!begin_idle(SEEKING_TO_DETACH, opens_in_ns - lead_ns - MIN_ABSENCE_NS))
		return;
	size_t leak_bytes = collection_detach() + LEAK_BYTES * (progress_context_count() ?: 1);
	idle_release();
	leaked_bytes += leak_bytes;
	if (leak_bytes > largest_leak_bytes)
		largest_leak_bytes = leak_bytes;
}

uint64_t attachment_lead_ns(void)
{
	return lead_ns;
}
