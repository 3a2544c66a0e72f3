#include "analysis/order/missing_work.h"

#include "analysis/base/pair_table.h"

/* A tracer leaves out work that runs past its end. Such work is taken to last at most this. */
#define LONGEST_WORK_FACTOR 2
#define MIN_LAST_WORK_NS 1000000
/* The bridge switches the kinds of record on one by one, so a window's first launches are unsure.
 */
#define SWITCHING_NS 1000000

static bool has_one_stream(const struct launch_judge *judge)
{
	return g_hash_table_size(judge->facts->streams) <= 1;
}

/* No launch says which stream it is in, so later work in another stream may have passed it. */
static int64_t queued_from_ns(const struct process *process, const struct process_facts *facts)
{
	int64_t last_ns = MAX(MIN(facts->longest_work_ns, INT64_MAX / 8) * LONGEST_WORK_FACTOR,
			      MIN_LAST_WORK_NS);
	int64_t late_ns = process->life.end_ns - last_ns, from_ns = NEVER;
	void *key;
	const struct stream_end *stream;
	FOR_EACH_ENTRY(facts->streams, key, stream)
		from_ns = MIN(from_ns, stream->end_ns >= late_ns ? stream->issued_ns
								 : MAX(stream->issued_ns, late_ns));
	return from_ns;
}

struct launch_judge launch_judge_new(const struct process *process,
				     const struct process_facts *facts)
{
	const GArray *windows = process->coverage.windows;
	struct launch_judge judge = { process, facts, .queued_ns = NEVER };
	if (process->watched) {
		/* CUPTI delivers in the order of issue, so nothing is passed. */
		judge.windows_left = windows ? windows->len : 0;
		judge.window = (struct span){ NEVER, NEVER };
	} else {
		judge.window = (struct span){ 0, NEVER };
		judge.all_ran = !process->has_work;
		judge.queued_ns = queued_from_ns(process, facts);
	}
	return judge;
}

static void enter_window(struct launch_judge *judge, int64_t time_ns)
{
	while (time_ns < judge->window.start_ns) {
		judge->all_ran = false;
		judge->issued_ns = 0;
		if (judge->windows_left == 0) {
			judge->window = (struct span){ 0, 0 };
			return;
		}
		judge->window = g_array_index(judge->process->coverage.windows, struct span,
					      --judge->windows_left);
		if (judge->windows_left > 0 || !judge->process->started)
			judge->window.start_ns += SWITCHING_NS;
	}
}

bool launch_has_run(const struct launch_judge *judge, int64_t launch_ns)
{
	return launch_ns >= judge->window.start_ns && launch_ns <= judge->window.end_ns &&
	       !judge->captured && !judge->hides_captures &&
	       (judge->all_ran || launch_ns < MIN(judge->issued_ns, judge->queued_ns));
}

static void add_wait(struct launch_judge *judge, const struct clue *wait)
{
	bool whole_device =
		wait->role == CALL_ROLE_DEVICE_WAIT && judge->process->devices->len <= 1;
	/* An event may have been recorded before any launch, so a wait for it proves nothing. */
	judge->all_ran |=
		whole_device || (wait->role != CALL_ROLE_EVENT_WAIT && has_one_stream(judge));
	/* No capture survives a wait for the device. */
	judge->captured &= wait->role != CALL_ROLE_DEVICE_WAIT;
}

bool launch_judge_add(struct launch_judge *judge, const struct clue *clue)
{
	enter_window(judge, clue_time_ns(clue));
	if (clue->type == CLUE_GRAPH) {
		judge->captured = true;
		judge->hides_captures |=
			judge->process->watched && clue->role != CALL_ROLE_CAPTURE_END;
	}
	if (clue_time_ns(clue) > judge->window.end_ns)
		return false;
	if (clue->type == CLUE_WAIT)
		add_wait(judge, clue);
	else if (clue->type == CLUE_WORK && (clue->kernel || has_one_stream(judge)))
		judge->issued_ns = MAX(judge->issued_ns, clue->last_issued_ns);
	return clue->type == CLUE_LAUNCH && launch_has_run(judge, clue->time.start_ns);
}
