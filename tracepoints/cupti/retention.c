#include "tracepoints/cupti/retention.h"

#include <stddef.h>

#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/library.h"
#include "tracepoints/process/clock.h"

static unsigned work_on;
static bool given_up, lapsed;
static uint64_t spent_ns; /* in the earlier gaps */

/* A running kernel can hold back the records of this many gaps, and all are still discarded. */
#define MAX_GAPS 1024
/* Correlation ids wrap, and work that was issued before a probe is never this far behind. */
#define FAR_PAST (INT32_MAX / 2)

/* A ring of the times between windows in which kinds were kept on. */
static struct gap {
	uint64_t start_ns, end_ns;
	bool awaits_probe, has_probe;
	uint32_t probe_correlation;
} gaps[MAX_GAPS], *latest = gaps;

/* The last one that began no later than that. NULL if none is known. */
static struct gap *gap_before(uint64_t time_ns)
{
	for (size_t back = 0; back < MAX_GAPS; back++) {
		struct gap *gap = &gaps[((size_t)(latest - gaps) + MAX_GAPS - back) % MAX_GAPS];
		if (gap->start_ns <= time_ns)
			return gap->end_ns ? gap : NULL;
	}
	return NULL;
}

bool retention_is_for_good(void)
{
	return cupti.version < CUPTI_13_0_UPDATE_1;
}

unsigned retention_kinds(unsigned enabled)
{
	bool retains = retention_is_for_good() || (!given_up && idle_has_seen_graphs());
	return retains ? work_on & ~enabled : 0;
}

/* This asks the gate again, since the first graph may have been launched meanwhile. */
void retention_note_selection(unsigned selected)
{
	lapsed = lapsed || (work_on & ~selected && idle_has_seen_graphs());
	work_on = selected & ENABLED_WORK;
}

void retention_give_up(void)
{
	given_up = true;
}

uint64_t retention_spent_ns(void)
{
	return spent_ns +
	       (work_on && latest->end_ns == UINT64_MAX ? clock_now_ns() - latest->start_ns : 0);
}

bool retention_has_lapsed(void)
{
	return lapsed;
}

void retention_reset(void)
{
	work_on = 0;
	spent_ns = 0;
	*latest = (struct gap){ 0 };
}

void retention_begin(uint64_t time_ns, bool probed)
{
	if (!work_on)
		return;
	latest = &gaps[(size_t)(latest - gaps + 1) % MAX_GAPS];
	*latest = (struct gap){ time_ns, UINT64_MAX, .awaits_probe = probed };
}

void retention_end(uint64_t time_ns)
{
	if (latest->end_ns != UINT64_MAX)
		return;
	latest->end_ns = time_ns;
	spent_ns += time_ns - latest->start_ns;
}

void retention_note_probe(uint32_t correlation, uint64_t start_ns)
{
	struct gap *gap = gap_before(start_ns);
	if (!gap || !gap->awaits_probe)
		return;
	gap->awaits_probe = false;
	gap->has_probe = true;
	gap->probe_correlation = correlation;
}

bool retention_has_gap(void)
{
	return latest->end_ns != 0;
}

/* Work that was issued in a window stays, however late it runs: its call is in the trace. */
bool retention_discards(uint32_t correlation, uint64_t start_ns)
{
	uint64_t time_ns = start_ns ?: UINT64_MAX - 1;
	struct gap *gap = gap_before(time_ns);
	if (!gap || time_ns >= gap->end_ns || gap->awaits_probe)
		return false;
	int32_t past = (int32_t)(correlation - gap->probe_correlation);
	gap->has_probe = gap->has_probe && past < FAR_PAST;
	return !gap->has_probe || past > 0;
}
