/*
 * Lateness: which ranks the others wait for, judged from the matched collectives. They are divided
 * into rounds, which are the steps if there are any, and else equal parts of the run. Each round
 * has one vote, so a single long wait cannot outweigh a rank that is late every time. It has no
 * wording.
 */
#pragma once

#include "analysis/metrics/matching.h"

/* A lead or a wait counts from this share of its round. */
#define NOTABLE_PERCENT 1

struct rank_lateness {
	double waiting_ns, moving_ns; /* in all of its matched collectives */
	/* The collectives that it was last to join, and the mean wait of the others in them. */
	int64_t last;
	double caused_ns;
	/* The same for those of them whose wait was far longer than is usual. */
	int64_t stalls;
	double stalled_ns;
	/* The rounds in which it was late, and by how much in all. */
	int64_t late;
	double late_ns;
	bool straggler; /* it was late in most of the rounds in which any rank was */
	bool peer;	/* it is no straggler, and shares a communicator with one */
};

struct lateness {
	struct rank_lateness *ranks; /* owned */
	bool by_steps;
	int64_t rounds, collectives;
	double waiting_ns; /* the sum over the collectives of the mean wait of all but the last rank
			    */
	bool waits_matter, waits_recur; /* that is notable; even without the two longest */
	/* The rank that was so late for the first collective that it has no vote; or -1. */
	int64_t late_starter;
	double late_start_ns;

	/* If there are stragglers: how many, and the one that is late most. */
	guint stragglers, worst;
	/* By how much it was late, and did more than its peers: medians, a step or a collective. */
	double lead_ns, excess_ns[PASTIME_COUNT];
	double total_ns;    /* how much longer its peers waited than it did, in its late rounds */
	double own_wait_ns; /* how long it waited itself in those */
};

/* `groups` is from matching_run(), and not empty. Steps are rounds only if `steps_listed`. */
struct lateness lateness_judge(const struct rank *ranks, guint count, const GArray *groups,
			       bool steps_listed);
