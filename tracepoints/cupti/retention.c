#include "tracepoints/cupti/retention.h"

#include "tracepoints/cupti/enabled.h"
#include "tracepoints/cupti/idle.h"
#include "tracepoints/cupti/library.h"
#include "tracepoints/process/clock.h"

static unsigned work_on;
static bool given_up, lapsed;
static uint64_t spent_ns; /* in the earlier gaps */

/* The latest time between windows in which kinds were kept on. */
static struct gap {
	uint64_t start_ns, end_ns;
	bool awaits_probe, has_probe;
	uint32_t probe_correlation;
} gap;

bool retention_is_for_good(void)
{
	return cupti.version < CUPTI_13_0_UPDATE_1 && (idle_has_seen_graphs() || !idle_is_gated());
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
	return spent_ns + (work_on && gap.end_ns == UINT64_MAX ? clock_now_ns() - gap.start_ns : 0);
}

bool retention_has_lapsed(void)
{
	return lapsed;
}

void retention_reset(void)
{
	work_on = 0;
	spent_ns = 0;
	gap = (struct gap){ 0 };
}

void retention_begin(uint64_t time_ns, bool probed)
{
	if (work_on)
		gap = (struct gap){ time_ns, UINT64_MAX, .awaits_probe = probed };
}

void retention_end(uint64_t time_ns)
{
	if (gap.end_ns != UINT64_MAX)
		return;
	gap.end_ns = time_ns;
	spent_ns += time_ns - gap.start_ns;
}

void retention_note_probe(uint32_t correlation, uint64_t start_ns)
{
	if (!gap.awaits_probe || start_ns < gap.start_ns)
		return;
	gap.awaits_probe = false;
	gap.has_probe = true;
	gap.probe_correlation = correlation;
}

bool retention_has_gap(void)
{
	return gap.end_ns != 0;
}

/* Work that was issued in a window stays, however late it runs: its call is in the trace. */
bool retention_discards(uint32_t correlation, uint64_t start_ns)
{
	bool in_gap = start_ns ? start_ns >= gap.start_ns && start_ns < gap.end_ns
			       : gap.end_ns == UINT64_MAX;
	return in_gap && !gap.awaits_probe &&
	       (!gap.has_probe || (int32_t)(correlation - gap.probe_correlation) > 0);
}
