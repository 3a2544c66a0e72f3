#include "tracepoints/cupti/timestamps.h"

#include "tracepoints/cupti/library.h"
#include "tracepoints/cupti/notices.h"
#include "tracepoints/process/clock.h"
#include "tracepoints/process/identity.h"

/* How far CUPTI's estimate of a GPU time may lie outside what is possible. */
#define SLACK_NS NS_PER_S
/* A change of the offset below this is noise of the measurement. */
#define MIN_CLOCK_JUMP_NS 100000

/* Offsets are CUPTI's clock less the trace's, modulo 2^64. */
static uint64_t offset_ns, earlier_offset_ns;
static uint64_t jumped_after_ns, earliest_ns, checked_ns;

static uint64_t read_real_time(void)
{
	return clock_read_ns(CLOCK_REALTIME);
}

/* Measures the offset a few times, and keeps the try that was least interrupted. */
static uint64_t measure_offset(uint64_t *error_ns)
{
	uint64_t best_ns = 0;
	*error_ns = UINT64_MAX;
	for (int i = 0; i < 5; i++) {
		uint64_t before_ns = clock_now_ns();
		uint64_t real_ns = read_real_time();
		uint64_t width_ns = clock_now_ns() - before_ns;
		if (width_ns < *error_ns) {
			*error_ns = width_ns;
			best_ns = real_ns - (before_ns + width_ns / 2);
		}
	}
	return best_ns;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a - b < b - a ? a - b : b - a;
}

void timestamps_init(void)
{
	/* Under WSL, CUPTI uses another clock, which drifts against the trace's. */
	uint64_t cupti_ns = 0;
	if (cupti.GetTimestamp(&cupti_ns) == CUPTI_SUCCESS &&
	    distance(cupti_ns, read_real_time()) > 60 * NS_PER_S)
		cupti.ActivityRegisterTimestampCallback(read_real_time);

	uint64_t error_ns;
	offset_ns = earlier_offset_ns = measure_offset(&error_ns);
	earliest_ns = identity_start_ns();
	checked_ns = clock_now_ns();
}

void timestamps_update(void)
{
	uint64_t error_ns;
	uint64_t measured_ns = measure_offset(&error_ns);
	if (distance(measured_ns, offset_ns) > MIN_CLOCK_JUMP_NS + error_ns) {
		earlier_offset_ns = offset_ns;
		offset_ns = measured_ns;
		jumped_after_ns = checked_ns;
		notices_add(NOTICE_INCOMPLETE,
			    "The system clock was set while tracing, so GPU work "
			    "around that moment may have wrong times or none");
	}
	checked_ns = clock_now_ns();
}

static bool is_possible(uint64_t time_ns)
{
	return time_ns + SLACK_NS >= earliest_ns && time_ns <= checked_ns + SLACK_NS;
}

static uint64_t convert(uint64_t time)
{
	uint64_t time_ns = time - offset_ns;
	if (time_ns < jumped_after_ns || !is_possible(time_ns))
		time_ns = time - earlier_offset_ns;
	return time && is_possible(time_ns) ? time_ns : 0;
}

struct times timestamps_convert(uint64_t start, uint64_t end)
{
	struct times times = { convert(start), convert(end) };
	return times.start_ns && times.end_ns ? times : (struct times){ 0, 0 };
}
