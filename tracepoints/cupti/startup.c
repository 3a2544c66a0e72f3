#include "tracepoints/cupti/startup.h"

#include <stdatomic.h>

#include "tracepoints/cupti/timestamps.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"

/* One for each thread that may be creating a context at the same time. */
#define MAX_PENDING 16

static struct creation {
	uint32_t correlation; /* 0 once its call is seen */
	uint64_t ready;	      /* by CUPTI's clock */
} pending[MAX_PENDING];
static unsigned contexts;
static atomic_bool over;

void startup_note_context(uint32_t correlation)
{
	pending[contexts++ % MAX_PENDING] = (struct creation){ correlation, 0 };
}

/* CUPTI sets up its own resources last, so the context is ready when that overhead ends. */
void startup_note_overhead(const CUpti_ActivityOverhead *record)
{
	if (contexts && record->overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE)
		pending[(contexts - 1) % MAX_PENDING].ready = record->end;
}

void startup_note_call(const CUpti_ActivityAPI *record)
{
	for (unsigned i = 0; i < contexts && i < MAX_PENDING; i++) {
		struct creation *creation = &pending[i];
		if (!creation->correlation || creation->correlation != record->correlationId)
			continue;
		creation->correlation = 0;
		over = true;
		/* What the call does after that is its own work, such as pinning memory. */
		bool ready = creation->ready > record->start && creation->ready < record->end;
		struct times times =
			timestamps_convert(record->start, ready ? creation->ready : record->end);
		EMIT(cutide, overhead, .thread = record->threadId, TIMES_FROM(times),
		     .kind = OVERHEAD_STARTUP);
	}
}

void startup_note_work(void)
{
	if (!over)
		over = true;
}

bool startup_is_over(void)
{
	return over;
}
