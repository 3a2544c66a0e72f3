/*
 * Each log of a group is paired with that of its first rank. Two collectives are the same if they
 * run at the same time. The clocks of two hosts differ by an offset, which is taken to be the one
 * under which most collectives end together.
 */
#include "analysis/metrics/matching.h"

#include <stdlib.h>

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"

/* Ends this close, plus a share of the shorter kernel, are about as good as equal. */
#define JITTER_NS 2000
#define JITTER_PERCENT 2
/* An offset may change by one part in this many of the time that passes. */
#define DRIFT_DIVISOR 10000
/* The most by which profilers on one host, and clocks that are kept in step, are off. */
#define SAME_HOST_NS 10e6
#define IN_STEP_NS 100e6
/* How many collectives on either side of the nearest are tried as the partner of a pivot. */
#define NEIGHBOURS 32
#define NO_PARTNER G_MAXUINT

/* A log, unpacked. */
struct member {
	guint rank;
	const struct log_row *row;
	GArray *log;
};

struct pairing {
	const struct logged *a, *b;
	guint a_count, b_count;
	bool same_host, same_device, named_steps, same_sizes;
};

/* A guess at how two logs line up. */
struct alignment {
	double offset_ns; /* by which the second log's clock is ahead */
	/* From the last pair, if there is one: when it ended, and how its numbers differ. */
	bool anchored;
	int64_t at_ns, shift;
	double score;
};

static double end_gap_ns(const struct pairing *logs, guint i, guint j, double offset_ns)
{
	return (double)(logs->b[j].end_ns - logs->a[i].end_ns) - offset_ns;
}

static bool steps_differ(const struct pairing *logs, const struct logged *a, const struct logged *b)
{
	return logs->named_steps && a->step != NO_STEP && b->step != NO_STEP && a->step != b->step;
}

/* How far the clocks may have drifted. Only numbers that go on as before can confirm that. */
static double slack_ns(const struct alignment *last, const struct logged *a, const struct logged *b)
{
	bool in_sequence = last->anchored && b->number - a->number == last->shift;
	return JITTER_NS +
	       (in_sequence ? fabs((double)(a->end_ns - last->at_ns)) / DRIFT_DIVISOR : 0);
}

/* 0 if they are not the same collective, and up to 1 the better their ends agree. */
static double likeness(const struct pairing *logs, const struct logged *a, const struct logged *b,
		       const struct alignment *last)
{
	double gap_ns = (double)(b->end_ns - a->end_ns) - last->offset_ns;
	double shorter_ns = (double)MIN(a->duration_ns, b->duration_ns);
	double overlap_ns =
		fmin(0, gap_ns) - fmax(-(double)a->duration_ns, gap_ns - (double)b->duration_ns);
	/* Processes on one GPU run in turns, so one may end a whole turn after the other. */
	if (logs->same_device ? overlap_ns <= 0
			      : overlap_ns + slack_ns(last, a, b) < shorter_ns / 2)
		return 0;
	if ((logs->same_sizes && a->bytes && b->bytes && a->bytes != b->bytes) ||
	    (steps_differ(logs, a, b) && fabs(last->offset_ns) > IN_STEP_NS))
		return 0;
	return (steps_differ(logs, a, b) ? 0.5 : 1) /
	       (1 + fabs(gap_ns) / (JITTER_NS + shorter_ns * JITTER_PERCENT / 100));
}

/* Returns the sum of the pairs' likeness. `partners`, by the first log, may be NULL. */
static double pair_up(const struct pairing *logs, struct alignment last, guint *partners)
{
	double score = 0;
	for (guint i = 0, j = 0; i < logs->a_count && j < logs->b_count;) {
		const struct logged *a = &logs->a[i], *b = &logs->b[j];
		double gap_ns = end_gap_ns(logs, i, j, last.offset_ns);
		guint next_i = i + (gap_ns >= 0), next_j = j + (gap_ns < 0);
		bool nearer = next_i < logs->a_count && next_j < logs->b_count &&
			      fabs(end_gap_ns(logs, next_i, next_j, last.offset_ns)) < fabs(gap_ns);
		double like = nearer ? 0 : likeness(logs, a, b, &last);
		if (like == 0) {
			i = next_i;
			j = next_j;
			continue;
		}
		double slack = logs->same_device ? 0 : slack_ns(&last, a, b);
		last = (struct alignment){ last.offset_ns + CLAMP(gap_ns, -slack, slack), true,
					   a->end_ns, b->number - a->number };
		score += like;
		if (partners)
			partners[i] = j;
		i++;
		j++;
	}
	return score;
}

/* Tries the alignment in which these two end together. They prove nothing by themselves. */
static void try_pair(const struct pairing *logs, guint i, int64_t j, struct alignment *best)
{
	if (j < 0 || j >= logs->b_count || best->score >= MIN(logs->a_count, logs->b_count) * 0.95)
		return;
	struct alignment guess = { end_gap_ns(logs, i, (guint)j, 0), true, logs->a[i].end_ns,
				   logs->b[j].number - logs->a[i].number };
	if (logs->same_host && fabs(guess.offset_ns) > SAME_HOST_NS)
		return;
	guess.score = pair_up(logs, guess, NULL) - 0.5;
	if (guess.score > MAX(best->score, 0.75))
		*best = guess;
}

static void try_pivot(const struct pairing *logs, guint i, struct alignment *best)
{
	const struct logged *pivot = &logs->a[i];
	guint in_step = 0, nearest = 0;
	while (in_step < i && logs->a[i - in_step - 1].step == pivot->step)
		in_step++;
	for (guint j = 0; j < logs->b_count; j++) {
		const struct logged *b = &logs->b[j];
		if (b->number == pivot->number)
			try_pair(logs, i, j, best);
		if (logs->named_steps && b->step == pivot->step &&
		    (j == 0 || b[-1].step != b->step))
			try_pair(logs, i, j + in_step, best);
		if (fabs(end_gap_ns(logs, i, j, 0)) < fabs(end_gap_ns(logs, i, nearest, 0)))
			nearest = j;
	}
	try_pair(logs, i, (int64_t)i + logs->b_count - logs->a_count, best);
	for (int64_t distance = 0; distance <= NEIGHBOURS; distance++) {
		try_pair(logs, i, nearest + distance, best);
		try_pair(logs, i, nearest - distance - 1, best);
	}
}

/* How many collectives of the first log end while the second has any. */
static guint count_concurrent(const struct pairing *logs)
{
	guint count = 0;
	for (guint i = 0; i < logs->a_count; i++)
		count += logs->a[i].end_ns >= logs->b[0].end_ns - JITTER_NS &&
			 logs->a[i].end_ns <= logs->b[logs->b_count - 1].end_ns + JITTER_NS;
	return count;
}

static struct alignment align(const struct pairing *logs)
{
	struct alignment best = { 0 };
	best.score = pair_up(logs, best, NULL);
	if (logs->same_device ||
	    (logs->same_host && best.score > 0 && best.score >= 0.8 * count_concurrent(logs)))
		return best;
	/* A sample, or a shorter log, may lack the partner of any one pivot. */
	static const guint eighths[] = { 4, 1, 7, 0, 2, 6, 3, 5 };
	for (guint n = 0; n < MIN(G_N_ELEMENTS(eighths), 2 * logs->a_count); n++)
		try_pivot(logs, logs->a_count * eighths[n] / 8, &best);
	if (best.score == 0 && !logs->same_host && logs->a_count == 1 && logs->b_count == 1)
		best.offset_ns = end_gap_ns(logs, 0, 0, 0);
	return best;
}

struct matcher {
	struct rank *ranks;
	GHashTable *alignments; /* rank, rank -> struct alignment *: from their longest logs */
};

/* Sets the partner of each collective in the first member's log. */
static void pair_members(struct matcher *matcher, const struct member *first,
			 const struct member *other, guint *partners)
{
	const struct rank *a = &matcher->ranks[first->rank], *b = &matcher->ranks[other->rank];
	const struct pairing logs = {
		(void *)first->log->data,
		(void *)other->log->data,
		first->log->len,
		other->log->len,
		.same_host = processes_share_clock(a->process, b->process),
		.same_device = a->device == b->device,
		.named_steps = first->row->named_steps && other->row->named_steps,
		.same_sizes = first->row->kind != COLLECTIVE_ALL_TO_ALL &&
			      first->row->kind != COLLECTIVE_SEND_RECV,
	};
	for (guint i = 0; i < logs.a_count; i++)
		partners[i] = NO_PARTNER;
	if (logs.a_count == 0 || logs.b_count == 0)
		return;
	struct alignment *known = pair_table_get_or_add(matcher->alignments, first->rank,
							other->rank, sizeof(*known));
	/* The numbers of another log say nothing about this one. */
	struct alignment chosen = { known->offset_ns };
	chosen.score = known->score > 0 ? pair_up(&logs, chosen, NULL) : 0;
	if (known->score == 0 || (logs.a_count > 2 && chosen.score < 0.8 * logs.a_count)) {
		struct alignment own = align(&logs);
		bool plausible = fabs(own.offset_ns - known->offset_ns) <= SAME_HOST_NS;
		if (known->score == 0)
			*known = chosen = own;
		else if (plausible && own.score > 2 * chosen.score)
			chosen = own;
	}
	pair_up(&logs, chosen, partners);
}

/* On one device starts can be compared, and durations include the turns of other processes. */
static void split_waiting(const struct rank *ranks, struct group *group)
{
	bool one_device = true;
	for (guint member = 1; member < group->size; member++)
		one_device &= ranks[group->ranks[member]].device == ranks[group->ranks[0]].device;
	group->waits_ns = g_new(int64_t, (size_t)group->size * group->count);
	for (guint i = 0; i < group->count; i++) {
		int64_t shortest_ns = INT64_MAX, last_start_ns = 0;
		for (guint member = 0; member < group->size; member++) {
			const struct logged *own = group_logged(group, member, i);
			shortest_ns = MIN(shortest_ns, own->duration_ns);
			last_start_ns = MAX(last_start_ns, own->end_ns - own->duration_ns);
		}
		for (guint member = 0; member < group->size; member++) {
			const struct logged *own = group_logged(group, member, i);
			int64_t moving_ns =
				one_device ? MAX(own->end_ns - last_start_ns, 0) : shortest_ns;
			group->waits_ns[(size_t)member * group->count + i] =
				own->duration_ns - moving_ns;
		}
	}
}

static struct group match_group(struct matcher *matcher, const struct member *members, guint size)
{
	guint length = members[0].log->len;
	g_autofree guint *partners = g_new(guint, (size_t)size * length + 1);
	for (guint i = 0; i < length; i++)
		partners[i] = i;
	for (guint member = 1; member < size; member++)
		pair_members(matcher, members, &members[member],
			     partners + (size_t)member * length);

	g_autoptr(GArray) matched = g_array_new(false, false, sizeof(guint));
	for (guint i = 0; i < length; i++) {
		guint member = 1;
		while (member < size && partners[(size_t)member * length + i] != NO_PARTNER)
			member++;
		if (member == size)
			g_array_append_val(matched, i);
	}
	struct group group = { (enum collective_kind)members[0].row->kind,
			       members[0].row->group_size,
			       size,
			       matched->len,
			       g_new(guint, size),
			       g_new(struct logged, (size_t)size * matched->len) };
	for (guint member = 0; member < size; member++) {
		const guint *own = partners + (size_t)member * length;
		group.ranks[member] = members[member].rank;
		matcher->ranks[members[member].rank].matched += group.count;
		for (guint i = 0; i < group.count; i++)
			group.logged[(size_t)member * group.count + i] =
				g_array_index(members[member].log, struct logged,
					      own[g_array_index(matched, guint, i)]);
	}
	split_waiting(matcher->ranks, &group);
	return group;
}

static void member_clear(void *member)
{
	g_array_unref(((struct member *)member)->log);
}

static void group_clear(void *data)
{
	struct group *group = data;
	g_free(group->ranks);
	g_free(group->logged);
	g_free(group->waits_ns);
}

static int compare_groups(const struct log_row *a, const struct log_row *b)
{
	return ORDER(a->communicator, b->communicator) ?: ORDER(a->kind, b->kind);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return compare_groups(a->row, b->row) ?: ORDER(a->rank, b->rank);
}

/* The members of one group, which are adjacent. */
struct slice {
	const struct member *members;
	guint size;
};

static int longest_first(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;
	return ORDER(b->members->log->len, a->members->log->len) ?: ORDER(a->members, b->members);
}

static GArray *unpack_all(struct rank *ranks, guint count)
{
	GArray *members = g_array_new(false, false, sizeof(struct member));
	g_array_set_clear_func(members, member_clear);
	for (guint i = 0; i < count; i++) {
		for (guint n = 0; n < ranks[i].log_count; n++) {
			const struct log_row *row = &ranks[i].logs[n];
			if (row->kind < 0 || row->kind >= COLLECTIVE_KIND_COUNT)
				continue;
			struct member member = { i, row, log_unpack(row) };
			add_capped(&ranks[i].collectives, MAX(row->count, member.log->len));
			ranks[i].kept += member.log->len;
			g_array_append_val(members, member);
		}
	}
	g_array_sort(members, compare_members);
	return members;
}

GArray *matching_run(struct rank *ranks, guint count)
{
	g_autoptr(GArray) members = unpack_all(ranks, count);
	const struct member *all = (void *)members->data;
	g_autoptr(GArray) slices = g_array_new(false, false, sizeof(struct slice));
	for (guint first = 0, end = 0; first < members->len; first = end) {
		while (end < members->len && compare_groups(all[first].row, all[end].row) == 0)
			end++;
		if (end - first > 1)
			g_array_append_vals(slices,
					    (struct slice[]){ { all + first, end - first } }, 1);
	}
	g_array_sort(slices, longest_first);

	g_autoptr(GHashTable) alignments = pair_table_new(g_free);
	struct matcher matcher = { ranks, alignments };
	GArray *groups = g_array_new(false, false, sizeof(struct group));
	g_array_set_clear_func(groups, group_clear);
	for (guint i = 0; i < slices->len; i++) {
		struct slice slice = g_array_index(slices, struct slice, i);
		struct group group = match_group(&matcher, slice.members, slice.size);
		if (group.count > 0)
			g_array_append_val(groups, group);
		else
			group_clear(&group);
	}
	return groups;
}
