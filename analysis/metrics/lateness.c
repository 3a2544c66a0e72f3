#include "analysis/metrics/lateness.h"

#include "analysis/base/compare.h"

/* The rounds of a run without steps. */
#define PARTS 20
/* A rank that is late in fewer rounds than this is a straggler only if they are most. */
#define LEAST_LATE 3
/* Ranks are late together if their leads differ by under a tenth, or not notably. */
#define TIE_DIVISOR 10
/* A stall is a wait this many times the median; a late start, this many times any other. */
#define STALL_FACTOR 10
#define LATE_START_FACTOR 3
#define NO_ROUND G_MAXUINT

/* One rank in one round. Its lead is how much longer the others in its collectives waited. */
struct cell {
	double wait_ns, lead_ns;
	bool late;
};

struct judge {
	struct lateness result;
	const struct rank *ranks;
	guint rank_count, round_count;
	const struct group *groups;
	guint group_count;
	double span_ns;			/* see matched_span_ns() */
	GHashTable *steps;		/* step -> its round */
	guint skipped;			/* the round of a late start, or NO_ROUND */
	const struct group *late_group; /* whose first collective that was, or NULL */
	struct cell *cells;		/* by round, and then by rank */
	guint *sizes;			/* by round: its collectives */
};

static struct cell *cell_at(const struct judge *judge, guint round, guint rank)
{
	return &judge->cells[(size_t)round * judge->rank_count + rank];
}

static int compare_numbers(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static GArray *numbers_new(void)
{
	return g_array_new(false, false, sizeof(double));
}

/* Sorts them. 0 if there are none. */
static double median(GArray *numbers)
{
	g_array_sort(numbers, compare_numbers);
	const double *all = (void *)numbers->data;
	return numbers->len ? (all[(numbers->len - 1) / 2] + all[numbers->len / 2]) / 2 : 0;
}

static double notable_ns(double time_ns)
{
	return fmax(time_ns * NOTABLE_PERCENT / 100, 1);
}

/* Returns the mean wait of all but the last member to join, and sets that one. */
static double others_wait_ns(const struct group *group, guint collective, guint *last)
{
	double sum_ns = 0;
	*last = 0;
	for (guint member = 0; member < group->size; member++) {
		sum_ns += (double)group_wait_ns(group, member, collective);
		if (group_wait_ns(group, member, collective) <
		    group_wait_ns(group, *last, collective))
			*last = member;
	}
	return sum_ns / (group->size - 1);
}

static guint round_of(const struct judge *judge, const struct group *group, guint collective)
{
	if (!judge->result.by_steps)
		return (guint)((uint64_t)collective * judge->round_count / MAX(group->count, 1));
	int64_t step = group_logged(group, 0, collective)->step;
	return step == NO_STEP ? NO_ROUND
			       : GPOINTER_TO_UINT(g_hash_table_lookup(judge->steps, (void *)step));
}

static void choose_rounds(struct judge *judge, bool steps_listed)
{
	int64_t in_steps = 0;
	guint longest = 0;
	for (const struct group *group = judge->groups; group < judge->groups + judge->group_count;
	     group++) {
		longest = MAX(longest, group->count);
		judge->result.collectives += group->count;
		for (guint i = 0; steps_listed && i < group->count; i++) {
			void *step = (void *)group_logged(group, 0, i)->step;
			if (step == (void *)NO_STEP)
				continue;
			in_steps++;
			if (!g_hash_table_contains(judge->steps, step))
				g_hash_table_insert(
					judge->steps, step,
					GUINT_TO_POINTER(g_hash_table_size(judge->steps)));
		}
	}
	judge->result.by_steps = 2 * in_steps >= judge->result.collectives;
	judge->round_count =
		judge->result.by_steps ? g_hash_table_size(judge->steps) : MIN(longest, PARTS);
}

/* How much longer than the others a member had been at work when it joined the first collective. */
static double head_start_ns(const struct group *group, guint own)
{
	double sum_ns = 0;
	for (guint member = 0; member < group->size; member++)
		for (enum pastime pastime = 0; pastime < PASTIME_COUNT; pastime++)
			sum_ns += (double)group_logged(group, member, 0)->spent_ns[pastime] *
				  (member == own ? 1 : -1.0 / (group->size - 1));
	return sum_ns;
}

/*
 * A profiler that starts late on one rank makes the others wait in their first collective. With
 * only one round, that wait is left out alone, and only if the rank's work began late too.
 */
static void find_late_start(struct judge *judge, const struct group *first,
			    double second_longest_ns)
{
	guint last;
	double wait_ns = others_wait_ns(first, 0, &last);
	if ((judge->round_count == 1 && head_start_ns(first, last) > wait_ns / 2) ||
	    wait_ns <= LATE_START_FACTOR * second_longest_ns ||
	    wait_ns < notable_ns(judge->span_ns))
		return;
	judge->result.late_starter = first->ranks[last];
	judge->result.late_start_ns = wait_ns;
	judge->late_group = first;
	if (judge->round_count > 1)
		judge->skipped = round_of(judge, first, 0);
}

/* Returns the wait from which a collective is a stall. */
static double weigh_waits(struct judge *judge)
{
	g_autoptr(GArray) waits_ns = numbers_new();
	const struct group *first = judge->groups;
	for (const struct group *group = judge->groups; group < judge->groups + judge->group_count;
	     group++) {
		if ((ORDER(group->ranks[0], first->ranks[0])
			     ?: ORDER(group->logged->end_ns, first->logged->end_ns)) < 0)
			first = group;
		for (guint i = 0, last; i < group->count; i++) {
			double wait_ns = others_wait_ns(group, i, &last);
			g_array_append_val(waits_ns, wait_ns);
			judge->result.waiting_ns += wait_ns;
		}
	}
	double usual_ns = median(waits_ns), recurring_ns = judge->result.waiting_ns;
	const double *end = &g_array_index(waits_ns, double, waits_ns->len);
	if (waits_ns->len > 1)
		find_late_start(judge, first, end[-2]);
	if (waits_ns->len > 4)
		recurring_ns -= end[-1] + end[-2];
	else
		recurring_ns -= judge->result.late_start_ns;
	judge->result.waits_matter = judge->result.waiting_ns >= notable_ns(judge->span_ns);
	judge->result.waits_recur = recurring_ns >= notable_ns(judge->span_ns);
	return fmax(STALL_FACTOR * usual_ns, notable_ns(judge->span_ns));
}

static void add_collective(struct judge *judge, const struct group *group, guint collective,
			   double stall_ns)
{
	guint last, round = round_of(judge, group, collective);
	double others_ns = others_wait_ns(group, collective, &last);
	bool excused = group == judge->late_group && collective == 0;
	struct rank_lateness *culprit = &judge->result.ranks[group->ranks[last]];
	if (others_ns > 0 && !excused) {
		culprit->last++;
		culprit->caused_ns += others_ns;
		culprit->stalls += others_ns >= stall_ns;
		culprit->stalled_ns += others_ns >= stall_ns ? others_ns : 0;
	}

	bool votes = round != NO_ROUND && round != judge->skipped && !excused;
	if (votes)
		judge->sizes[round]++;
	for (guint member = 0; member < group->size; member++) {
		struct rank_lateness *rank = &judge->result.ranks[group->ranks[member]];
		double wait_ns = (double)group_wait_ns(group, member, collective);
		rank->waiting_ns += wait_ns;
		rank->moving_ns +=
			(double)group_logged(group, member, collective)->duration_ns - wait_ns;
		if (!votes)
			continue;
		struct cell *cell = cell_at(judge, round, group->ranks[member]);
		cell->wait_ns += wait_ns;
		cell->lead_ns += others_ns - wait_ns / (group->size - 1) - wait_ns;
	}
}

/* The time that the matched collectives stand for, on the rank that waited least at the start. */
static double matched_span_ns(const struct rank *ranks, guint count)
{
	double least_ns = INFINITY;
	for (const struct rank *rank = ranks; rank < ranks + count; rank++)
		if (rank->matched > 0)
			least_ns = fmin(least_ns, (double)rank->span_ns * (double)rank->matched /
							  (double)rank->collectives);
	return least_ns;
}

/* Marks the ranks that were late in a round. False if none was. */
static bool vote(struct judge *judge, guint round, double least_ns)
{
	double most_ns = 0;
	for (guint i = 0; i < judge->rank_count; i++)
		most_ns = fmax(most_ns, cell_at(judge, round, i)->lead_ns);
	double tie_ns = fmax(least_ns, most_ns / TIE_DIVISOR);
	for (guint i = 0; i < judge->rank_count; i++) {
		struct cell *cell = cell_at(judge, round, i);
		cell->late = cell->lead_ns >= least_ns && cell->lead_ns > most_ns - tie_ns;
		judge->result.ranks[i].late += cell->late;
		judge->result.ranks[i].late_ns += cell->late ? cell->lead_ns : 0;
	}
	return most_ns >= least_ns;
}

static void find_stragglers(struct judge *judge)
{
	struct lateness *result = &judge->result;
	double length_ns = judge->span_ns / judge->round_count;
	int64_t decided = 0;
	for (guint round = 0; round < judge->round_count; round++) {
		result->rounds += judge->sizes[round] > 0;
		decided += vote(judge, round, notable_ns(length_ns));
	}
	for (guint i = 0; i < judge->rank_count; i++) {
		struct rank_lateness *rank = &result->ranks[i];
		rank->straggler = 3 * rank->late >= 2 * decided &&
				  (rank->late >= LEAST_LATE || 2 * rank->late > result->rounds) &&
				  rank->late_ns >= notable_ns(length_ns * (double)result->rounds);
		if (rank->straggler && (result->stragglers++ == 0 ||
					rank->late_ns > result->ranks[result->worst].late_ns))
			result->worst = i;
	}
}

/* Marks the peers of the worst straggler. Returns the group in which it is last most often. */
static const struct group *find_peers(struct judge *judge, guint *own_member)
{
	const struct group *chosen = NULL;
	int64_t most = -1;
	for (const struct group *group = judge->groups; group < judge->groups + judge->group_count;
	     group++) {
		guint own = 0;
		while (own < group->size && group->ranks[own] != judge->result.worst)
			own++;
		int64_t times = 0;
		for (guint member = 0; own < group->size && member < group->size; member++) {
			struct rank_lateness *rank = &judge->result.ranks[group->ranks[member]];
			rank->peer = !rank->straggler;
			for (guint i = 0; rank->peer && i < group->count; i++)
				times += group_wait_ns(group, member, i) >
					 group_wait_ns(group, own, i);
		}
		if (own < group->size && times > most) {
			most = times;
			chosen = group;
			*own_member = own;
		}
	}
	return chosen;
}

static void measure_lead(struct judge *judge)
{
	struct lateness *result = &judge->result;
	g_autoptr(GArray) leads_ns = numbers_new();
	for (guint round = 0; round < judge->round_count; round++) {
		const struct cell *own = cell_at(judge, round, result->worst);
		double peers_ns = 0, peers = 0;
		for (guint i = 0; own->late && i < judge->rank_count; i++) {
			peers += result->ranks[i].peer;
			peers_ns += result->ranks[i].peer ? cell_at(judge, round, i)->wait_ns : 0;
		}
		if (peers == 0)
			continue;
		double lead_ns = fmax(peers_ns / peers - own->wait_ns, 0);
		result->total_ns += lead_ns;
		result->own_wait_ns += own->wait_ns;
		if (!result->by_steps)
			lead_ns *= (double)result->collectives / judge->sizes[round] /
				   (double)judge->ranks[result->worst].matched;
		g_array_append_val(leads_ns, lead_ns);
	}
	result->lead_ns = median(leads_ns);
}

/* How much more of a pastime the straggler had behind it than its peers, at one collective. */
static double excess_at_ns(const struct judge *judge, const struct group *group, guint own,
			   guint collective, enum pastime pastime)
{
	double peers_ns = 0, peers = 0;
	for (guint member = 0; member < group->size; member++) {
		if (!judge->result.ranks[group->ranks[member]].peer)
			continue;
		peers++;
		peers_ns += (double)group_logged(group, member, collective)->spent_ns[pastime];
	}
	return peers > 0 ? (double)group_logged(group, own, collective)->spent_ns[pastime] -
				   peers_ns / peers
			 : 0;
}

/*
 * From the last collective of one round to that of the next. The traces may start at different
 * points, so what came before the first counts only if they have equally many.
 */
static double measure_excess(const struct judge *judge, const struct group *group, guint own,
			     enum pastime pastime)
{
	g_autoptr(GArray) excesses_ns = numbers_new();
	const struct rank *rank = &judge->ranks[judge->result.worst];
	double before_ns = 0, before_number = 0;
	bool same_start = true;
	for (guint member = 0; member < group->size; member++)
		same_start &= judge->ranks[group->ranks[member]].collectives == rank->collectives;
	for (guint i = 0; i < group->count; i++) {
		guint round = round_of(judge, group, i);
		if (i + 1 < group->count && round_of(judge, group, i + 1) == round)
			continue;
		double now_ns = excess_at_ns(judge, group, own, i, pastime),
		       more_ns = now_ns - before_ns;
		double number = (double)group_logged(group, own, i)->number;
		if (!judge->result.by_steps)
			more_ns *= group->count / (double)rank->matched /
				   fmax(number - before_number, 1);
		bool late = round != NO_ROUND && cell_at(judge, round, judge->result.worst)->late;
		if (late && (before_number > 0 || same_start))
			g_array_append_val(excesses_ns, more_ns);
		before_ns = now_ns;
		before_number = number;
	}
	return median(excesses_ns);
}

struct lateness lateness_judge(const struct rank *ranks, guint count, const GArray *groups,
			       bool steps_listed)
{
	g_autoptr(GHashTable) steps = g_hash_table_new(NULL, NULL);
	struct judge judge = {
		.result = { .ranks = g_new0(struct rank_lateness, count), .late_starter = -1 },
		.ranks = ranks,
		.rank_count = count,
		.groups = (void *)groups->data,
		.group_count = groups->len,
		.span_ns = matched_span_ns(ranks, count),
		.steps = steps,
		.skipped = NO_ROUND,
	};
	choose_rounds(&judge, steps_listed);
	judge.cells = g_new0(struct cell, (size_t)judge.round_count * count);
	judge.sizes = g_new0(guint, judge.round_count);

	double stall_ns = weigh_waits(&judge);
	for (guint n = 0; n < judge.group_count; n++)
		for (guint i = 0; i < judge.groups[n].count; i++)
			add_collective(&judge, &judge.groups[n], i, stall_ns);
	find_stragglers(&judge);

	guint own = 0;
	const struct group *group = judge.result.stragglers ? find_peers(&judge, &own) : NULL;
	if (group)
		measure_lead(&judge);
	/* One that waits more than it makes others wait only takes its turn, unless that recurs. */
	if ((judge.result.stragglers > 1 || judge.result.rounds < LEAST_LATE) &&
	    judge.result.own_wait_ns >= judge.result.total_ns) {
		judge.result.stragglers = 0;
		for (guint i = 0; i < count; i++)
			judge.result.ranks[i].straggler = false;
	}
	for (enum pastime pastime = 0; group && pastime < PASTIME_COUNT; pastime++)
		judge.result.excess_ns[pastime] = measure_excess(&judge, group, own, pastime);
	g_free(judge.cells);
	g_free(judge.sizes);
	return judge.result;
}
