#include "analysis/metrics/rank_findings.h"

#include "analysis/base/compare.h"
#include "analysis/base/printable.h"
#include "analysis/base/units.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/kernels.h"
#include "analysis/metrics/ranges.h"
#include "analysis/metrics/roster.h"
#include "analysis/metrics/steps.h"

#define MAX_NAMED 3
#define NAME_WIDTH 40
/* So many of the straggler's longest kernels and ranges are looked for on so many of its peers. */
#define CANDIDATES 50
#define MAX_PEERS 8
/* A pastime explains a lead, and a rank's stalls are worth a sentence, from this share on. */
#define WORTH_SAYING_PERCENT 25

struct job {
	struct report *report;
	const struct rank *ranks;
	guint count, compared;
	const struct lateness *lateness;
};

static struct quantity time_text(double time_ns)
{
	return duration_text(rounded(time_ns));
}

/* As "all 20 steps" or "3 of 20 steps". */
static const char *share_text(const struct job *job, int64_t part, int64_t whole, const char *noun)
{
	if (whole == 1)
		return report_text(job->report, "the only %s", noun);
	if (part == 2 && whole == 2)
		return report_text(job->report, "both %ss", noun);
	if (part == whole)
		return report_text(job->report, "all %s %ss", count_text(whole).text, noun);
	return report_text(job->report, "%s of %s %ss", count_text(part).text,
			   count_text(whole).text, noun);
}

/* A row of a table that has a name and a time, such as a kernel's. */
struct named_time {
	const char *name, *shown;
	int64_t time_ns;
};

/* The rank's row at that place in the table of kernels or of ranges. It has no name past the end.
 */
static struct named_time named_time_at(const struct job *job, enum pastime pastime, guint rank,
				       size_t place)
{
	bool kernels = pastime == PASTIME_COMPUTE;
	const struct table *table =
		report_table(job->report, kernels ? kernel_table.key : range_table.key);
	const struct rank *own = &job->ranks[rank];
	size_t first, count = table_rows_of(
			      table, kernels ? own->device->index : own->process->index, &first);
	if (place >= count)
		return (struct named_time){ NULL };
	if (kernels) {
		const struct kernel_row *row = table_row(table, first + place);
		return (struct named_time){ row->name, row->short_name,
					    row->communication ? 0 : row->total_ns };
	}
	const struct range_row *row = table_row(table, first + place);
	return (struct named_time){ row->name, row->name,
				    g_strcmp0(row->kind, "step") == 0 ? 0 : row->time_ns };
}

/* Traces differ in length, so times are compared for each collective. */
static double excess_of_ns(const struct job *job, enum pastime pastime, struct named_time own)
{
	double peers_ns = 0, peers = 0;
	for (guint i = 0; i < job->count && peers < MAX_PEERS; i++) {
		if (!job->lateness->ranks[i].peer)
			continue;
		struct named_time other;
		size_t place = 0;
		do
			other = named_time_at(job, pastime, i, place++);
		while (other.name && !g_str_equal(other.name, own.name));
		peers_ns += (double)MAX(other.time_ns, 0) / (double)job->ranks[i].collectives;
		peers++;
	}
	return (double)MAX(own.time_ns, 0) / (double)job->ranks[job->lateness->worst].collectives -
	       peers_ns / fmax(peers, 1);
}

/*
 * The kernel, or the range, that takes most of that much longer for each collective on the
 * straggler; or NULL. Ranges nest, so the shortest is taken. The caller owns the result.
 */
static char *find_cause(const struct job *job, enum pastime pastime, double excess_ns)
{
	const struct rank *rank = &job->ranks[job->lateness->worst];
	if (pastime == PASTIME_COPY || (pastime == PASTIME_COMPUTE && rank->device->users > 1))
		return NULL;
	const char *cause = NULL;
	for (size_t place = 0; place < CANDIDATES; place++) {
		struct named_time own = named_time_at(job, pastime, job->lateness->worst, place);
		if (!own.name)
			break;
		double share = excess_of_ns(job, pastime, own) / excess_ns;
		if (share > 0.5 && share < 2 && (!cause || pastime == PASTIME_IDLE))
			cause = own.shown;
	}
	return cause ? printable(cause, NAME_WIDTH) : NULL;
}

/* `scale` turns the lateness's amounts into those for each `unit`. */
static void explain(const struct job *job, double scale, const char *unit, GString *text)
{
	static const char *const verbs[] = { "computes", "copies", "leaves its GPU without work" };
	static const char *const places[] = { ", mostly in", NULL, ", with more host time in" };
	const struct lateness *lateness = job->lateness;
	const struct rank *rank = &job->ranks[lateness->worst];
	double to_mean =
		lateness->by_steps ? 1 / (double)rank->matched : 1 / (double)lateness->rounds;
	to_mean *= (double)lateness->ranks[lateness->worst].late;
	bool said = false;
	for (enum pastime pastime = 0; pastime < PASTIME_COUNT; pastime++) {
		double excess_ns = lateness->excess_ns[pastime];
		if (excess_ns < fmax(lateness->lead_ns * WORTH_SAYING_PERCENT / 100, 1))
			continue;
		if (said)
			g_string_append(text, ", and");
		else
			g_string_append_printf(
				text, " %c%s",
				lateness->stragglers > 1 ? g_ascii_toupper(*rank->name) : 'I',
				lateness->stragglers > 1 ? rank->name + 1 : "t");
		g_string_append_printf(text, " %s %s longer %s", verbs[pastime],
				       time_text(excess_ns * scale).text, unit);
		g_autofree char *cause = find_cause(job, pastime, excess_ns * to_mean);
		if (cause)
			g_string_append_printf(text, "%s `%s`", places[pastime], cause);
		said = true;
	}
	g_string_append(text, said ? "." : "");
}

static void append_stragglers(const struct job *job, GString *text)
{
	guint total = job->lateness->stragglers, named = 0;
	for (guint i = 0; i < job->count && named < MAX_NAMED; i++) {
		if (!job->lateness->ranks[i].straggler)
			continue;
		named++;
		g_string_append_printf(text, "%s%s",
				       named == 1	? ""
				       : named == total ? " and "
							: ", ",
				       job->ranks[i].name);
	}
	if (total > named)
		g_string_append_printf(text, " and %u more", total - named);
}

static void describe_stragglers(const struct job *job, GString *text)
{
	const struct lateness *lateness = job->lateness;
	const struct rank *rank = &job->ranks[lateness->worst];
	struct rank_lateness own = lateness->ranks[lateness->worst];
	bool several = lateness->stragglers > 1;
	g_string_printf(text, "The straggler%s of these %u ranks %s ", several ? "s" : "",
			job->compared, several ? "are" : "is");
	append_stragglers(job, text);

	const struct step_summary_row *steps =
		report_row(job->report, &step_summary_table, rank->process->index);
	bool estimated = !lateness->by_steps && steps && steps->count > 1 &&
			 (rank->kept < rank->collectives || steps->listed < steps->count);
	double scale = estimated ? (double)rank->collectives / (double)steps->count : 1;
	const char *unit = lateness->by_steps || estimated ? "a step" : "a collective";
	g_string_append_printf(text, ", by %s%s", estimated ? "about " : "",
			       time_text(lateness->lead_ns * scale).text);
	if (lateness->by_steps && own.late == 1)
		unit = "in it";
	else
		g_string_append_printf(text, " %s", unit);
	if (lateness->by_steps && own.late == 1)
		g_string_append_printf(text, " in %s.",
				       share_text(job, 1, lateness->rounds, "step"));
	else if (lateness->by_steps)
		g_string_append_printf(text, " in %s, which sums to %s.",
				       share_text(job, own.late, lateness->rounds, "step"),
				       time_text(lateness->total_ns).text);
	else if (own.late < lateness->rounds)
		g_string_append_printf(text, " in %s of the run.",
				       percent_text(percent(own.late, lateness->rounds)).text);
	else
		g_string_append_c(text, '.');
	if (!lateness->by_steps && !several)
		g_string_append_printf(
			text, " It was last to join %s, and kept the others waiting for %s in all.",
			share_text(job, own.last, rank->matched, "collective"),
			time_text(own.caused_ns).text);
	explain(job, scale, unit, text);
	if (lateness->own_wait_ns >= lateness->total_ns && !several)
		g_string_append_printf(text,
				       " The ranks also take turns: it waited %s itself meanwhile.",
				       time_text(lateness->own_wait_ns).text);
}

struct turn {
	guint rank;
	int64_t times;
	double time_ns;
};

static int longest_first(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;
	return ORDER(b->time_ns, a->time_ns) ?: ORDER(a->rank, b->rank);
}

/* False unless several ranks were late in steps, or else last in collectives. */
static bool describe_turns(const struct job *job, bool in_steps, GString *text)
{
	const struct lateness *lateness = job->lateness;
	g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct turn));
	for (guint i = 0; i < job->count; i++) {
		struct rank_lateness rank = lateness->ranks[i];
		struct turn turn = { i, in_steps ? rank.late : rank.last,
				     in_steps ? rank.late_ns : rank.caused_ns };
		if (turn.times > 0)
			g_array_append_val(turns, turn);
	}
	if (turns->len < 2)
		return false;
	g_array_sort(turns, longest_first);
	g_string_printf(text, "These %u ranks take turns being late:", job->compared);
	for (guint i = 0; i < MIN(turns->len, MAX_NAMED); i++) {
		struct turn turn = g_array_index(turns, struct turn, i);
		const struct rank *rank = &job->ranks[turn.rank];
		const char *times =
			i > 0 ? report_text(job->report, "%s", count_text(turn.times).text)
			      : share_text(job, turn.times,
					   in_steps ? lateness->rounds : rank->matched,
					   in_steps ? "step" : "collective");
		g_string_append_printf(text, "%s %s in %s, by %s%s", i ? ";" : "", rank->name,
				       times, time_text(turn.time_ns).text, i ? "" : " in all");
	}
	if (turns->len > MAX_NAMED)
		g_string_append_printf(text, "; and %u more", turns->len - MAX_NAMED);
	g_string_append_c(text, '.');
	return true;
}

static void append_coverage(const struct job *job, GString *text)
{
	int64_t absent = roster_of(job->report->catalog).size - job->compared;
	if (absent > 0)
		g_string_append_printf(text, " All of them may be waiting for %s not compared.",
				       absent == 1 ? "the rank that is" : "a rank that is");
	const struct rank *most = job->ranks;
	for (guint i = 1; i < job->count; i++)
		most = job->ranks[i].collectives > most->collectives ? &job->ranks[i] : most;
	if (most->kept < most->collectives)
		g_string_append_printf(text, " That is from a sample of %s of %s collectives.",
				       count_text(most->matched).text,
				       count_text(most->collectives).text);
	else if (most->matched * 10 < most->collectives * 9)
		g_string_append_printf(text,
				       " Only %s of the %s collectives of %s could be matched.",
				       count_text(most->matched).text,
				       count_text(most->collectives).text, most->name);
}

/* Long waits that are too few to make a straggler. */
static void add_stalls(const struct job *job)
{
	const struct lateness *lateness = job->lateness;
	guint worst = 0;
	double stalled_ns = 0;
	for (guint i = 0; i < job->count; i++) {
		if (!lateness->ranks[i].straggler && lateness->ranks[i].stalled_ns > stalled_ns) {
			stalled_ns = lateness->ranks[i].stalled_ns;
			worst = i;
		}
	}
	if (lateness->late_starter >= 0)
		report_finding(
			job->report, "late-start",
			report_text(
				job->report,
				"The others waited %s for %s in their first collective, as when "
				"its profiler starts later. That wait counts against no rank.",
				time_text(lateness->late_start_ns).text,
				job->ranks[lateness->late_starter].name));
	else if (stalled_ns > 0 && stalled_ns * 100 >= lateness->waiting_ns * WORTH_SAYING_PERCENT)
		report_finding(job->report, "rank-stalls",
			       report_text(job->report, "In only %s, the others waited %s for %s.",
					   counted_text(lateness->ranks[worst].stalls, "collective",
							"collectives")
						   .text,
					   time_text(stalled_ns).text, job->ranks[worst].name));
}

void rank_findings_add(struct report *report, const struct rank *ranks, guint count,
		       const struct lateness *lateness)
{
	struct job job = { report, ranks, count, 0, lateness };
	for (guint i = 0; i < count; i++)
		job.compared += ranks[i].matched > 0;
	g_autoptr(GString) text = g_string_new(NULL);
	const char *finding = "no-straggler";
	if (lateness->stragglers) {
		finding = STRAGGLER_FINDING;
		describe_stragglers(&job, text);
	} else if (lateness->waits_recur && ((lateness->by_steps && lateness->rounds > 1 &&
					      describe_turns(&job, true, text)) ||
					     describe_turns(&job, false, text))) {
		finding = "ranks-take-turns";
	} else {
		g_string_printf(text, "None of these %u ranks is a straggler: %s.", job.compared,
				lateness->waits_matter
					? "none is late again and again"
					: "they spend about equally long in collectives");
	}
	append_coverage(&job, text);
	report_finding(report, finding, report_text(report, "%s", text->str));
	if (lateness->late_starter >= 0 || !g_str_equal(finding, "ranks-take-turns"))
		add_stalls(&job);
}
