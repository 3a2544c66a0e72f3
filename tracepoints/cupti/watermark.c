#include "tracepoints/cupti/watermark.h"

#include "tracepoints/process/clock.h"
#include "tracepoints/process/fork_gate.h"
#include "tracepoints/providers/gpu_provider.h"

static uint64_t opened_ns, closed_ns, written_ns;
static uint32_t batch, work;
static _Atomic uint64_t total_work;

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
	return value < least ? least : value > most ? most : value;
}

void watermark_open(uint64_t time_ns)
{
	opened_ns = time_ns;
	closed_ns = UINT64_MAX;
	if (written_ns)
		return;
	written_ns = time_ns;
	/* A process keeps its id across exec(), so its batches must not start over. */
	batch = (uint32_t)(clock_now_ns() / 1000) ?: 1;
}

void watermark_close(uint64_t time_ns)
{
	closed_ns = clamp(time_ns, written_ns, closed_ns);
}

bool watermark_covers(uint64_t time_ns)
{
	return time_ns >= opened_ns && time_ns < closed_ns;
}

uint32_t watermark_count_work(void)
{
	work++;
	/* A user's own session may be stopped unseen, beside another. A recording wants all. */
	if (identity_run())
		total_work++;
	return batch;
}

uint64_t watermark_total_work(void)
{
	return total_work;
}

void watermark_write(uint64_t time_ns)
{
	if (!opened_ns)
		return;
	time_ns = clamp(time_ns, written_ns, closed_ns);
	uint64_t since_ns = clamp(opened_ns, written_ns, time_ns);
	EMIT(cutide, watermark, .time_ns = time_ns, .since_ns = since_ns, .batch = batch,
	     .count = work);
	written_ns = time_ns;
	if (since_ns == time_ns)
		return;
	batch = batch + 1 ?: 1;
	work = 0;
}
