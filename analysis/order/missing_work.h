/*
 * Decides whether a launch with no work in the trace is missing that work. It is not if it was
 * captured into a graph, or may still have been queued when the trace or its window ended. Only
 * what came later can tell, so the gap pass gives it the clues of a process from last to first.
 */
#pragma once

#include "analysis/order/clue.h"

/* What the clues so far say of the launches before them. */
struct launch_judge {
	const struct process *process; /* weak, like the next */
	const struct process_facts *facts;
	struct span window; /* that holds the latest clue; empty for none */
	guint windows_left;
	bool all_ran;	     /* they had ended inside that window */
	bool captured;	     /* a graph was made later, and the trace lacks its capture */
	bool hides_captures; /* the same, where that capture may have been at any time */
	int64_t issued_ns;   /* when the last work that would follow them was issued */
	int64_t queued_ns; /* a launch after this may be queued behind the last work of a stream */
};

struct launch_judge launch_judge_new(const struct process *process,
				     const struct process_facts *facts);

/* Takes each clue of the process. Returns true for a launch whose work is missing. */
bool launch_judge_add(struct launch_judge *judge, const struct clue *clue);

/* Whether a launch at that time, which is before the latest clue, would have run by now. */
bool launch_has_run(const struct launch_judge *judge, int64_t launch_ns);
