#include "analysis/order/missing_work.h"

/* The bridge switches the kinds of record on one by one, so a window's first launches are unsure.
 */
#define SWITCHING_NS 1000000

static bool has_one_stream(const struct launch_judge *judge)
{
	return g_hash_table_size(judge->facts->streams) <= 1;
}

struct launch_judge launch_judge_new(const struct process *process,
				     const struct process_facts *facts)
{
	const GArray *windows = process->coverage.windows;
	struct launch_judge judge = { process, facts, .queued_ns = NEVER };
	if (process->watched) {
		judge.windows_left = windows ? windows->len : 0;
		judge.window = (struct span){ NEVER, NEVER };
	} else {
		judge.window = (struct span){ 0, NEVER };
		judge.all_ran = !process->has_work;
	}
	return judge;
}

static void enter_window(struct launch_judge *judge, int64_t time_ns)
{
	while (time_ns < judge->window.start_ns) {
		judge->all_ran = !judge->process->has_work && !has_watermarks(judge->process);
		judge->issued_ns = 0;
		if (judge->windows_left == 0) {
			judge->window = (struct span){ 0, 0 };
			return;
		}
		judge->window = g_array_index(judge->process->coverage.windows, struct span,
					      --judge->windows_left);
		if (has_watermarks(judge->process) &&
		    (judge->windows_left > 0 || !judge->process->started))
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
	if (clue->type == CLUE_END) {
		judge->queued_ns = clue->issued_ns;
		judge->issued_ns = MAX(judge->issued_ns, clue->last_issued_ns);
	}
	if (clue->type == CLUE_GRAPH) {
		judge->captured = true;
		judge->hides_captures |=
			has_watermarks(judge->process) && clue->role != CALL_ROLE_CAPTURE_END;
	}
	if (clue_time_ns(clue) > judge->window.end_ns)
		return false;
	if (clue->type == CLUE_WAIT)
		add_wait(judge, clue);
	else if (clue->type == CLUE_WORK && (clue->kernel || has_one_stream(judge)))
		judge->issued_ns = MAX(judge->issued_ns, clue->last_issued_ns);
	return clue->type == CLUE_LAUNCH && launch_has_run(judge, clue->time.start_ns);
}
