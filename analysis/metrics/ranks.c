/*
 * The ranks of a job side by side, and the one that the others wait for. A collective ends on all
 * ranks at about the same moment, so its kernel is shortest on the rank that joined last. That
 * needs only durations, never the clocks of two hosts. NCCL gives each rank a GPU of its own, so a
 * rank is a device.
 */
#include "analysis/base/units.h"
#include "analysis/metrics/collectives.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/steps.h"

/* The traces of a job do not begin and end at the very same collective. */
#define COUNT_TOLERANCE_PERCENT 5
#define STRAGGLER_PERCENT 1

struct rank_row {
	struct row row;
	const char *rank, *host, *device;
	int64_t span_ns, compute_ns, comm_ns, exposed_ns;
	double comm_hidden_percent;
	int64_t idle_ns, step_ns, waiting_ns;
	bool straggler;
	/* Not columns. */
	const struct collective_row *collectives[COLLECTIVE_COUNT]; /* weak; NULL if it ran none */
};

/* clang-format off */
#define RANK(...) COLUMN(rank_row, __VA_ARGS__)
static const struct table_def rank_table = {
	.key = "ranks",
	.title = "Ranks",
	.meaning = "The devices of a job side by side, if there are several: those that "
		   "communicate, and the only device of a process that has a rank.",
	.row_bytes = sizeof(struct rank_row),
	.columns = COLUMNS(
		RANK(rank, UNIT_TEXT, NULL, "The rank of its process"),
		RANK(host, UNIT_TEXT, NULL, "Its host"),
		RANK(device, UNIT_TEXT, "device", "The device's label"),
		RANK(span_ns, UNIT_NS, "span", "From its first work to its last"),
		RANK(compute_ns, UNIT_NS, "compute", "A kernel ran that is not for communication"),
		RANK(comm_ns, UNIT_NS, "comm", "A communication kernel ran"),
		RANK(exposed_ns, UNIT_NS, "exposed", "One ran, and no compute"),
		RANK(comm_hidden_percent, UNIT_PERCENT, "overlap",
		     "The share of `comm_ns` during which compute ran"),
		RANK(idle_ns, UNIT_NS, "idle", "Nothing ran"),
		RANK(step_ns, UNIT_NS, "step", "The median step of its process"),
		RANK(waiting_ns, UNIT_NS, "est. wait",
		     "Estimated waiting for other ranks: how much longer each kind of collective "
		     "took than on the rank where it was shortest. None unless all ranks ran each "
		     "kind equally often, within " G_STRINGIFY(COUNT_TOLERANCE_PERCENT) "%"),
		RANK(straggler, UNIT_FLAG, NULL,
		     "It waited least, and the other ranks' mean wait is longer by at least "
		     G_STRINGIFY(STRAGGLER_PERCENT) "% of its span")),
};
/* clang-format on */

static void add_rank(const struct report *report, uint32_t index, GArray *ranks)
{
	const struct table *collectives = report_table(report, collective_table.key);
	const struct device *device = catalog_device(report->catalog, index);
	const struct process *process = device->first_process;
	const struct overlap_row *overlap = report_row(report, &overlap_table, index);
	struct rank_row rank = {
		.device = device->label,
		.span_ns = overlap->span_ns,
		.compute_ns = overlap->compute_ns,
		.comm_ns = overlap->comm_ns,
		.exposed_ns = overlap->comm_ns - overlap->comm_hidden_ns,
		.comm_hidden_percent = percent(overlap->comm_hidden_ns, overlap->comm_ns),
		.idle_ns = overlap->idle_ns,
		.waiting_ns = NO_VALUE,
	};
	size_t first, count = table_rows_of(collectives, index, &first);
	for (size_t i = first; i < first + count; i++) {
		const struct collective_row *collective = table_row(collectives, i);
		process = catalog_process(report->catalog, (uint32_t)collective->process);
		if (collective->mean_ns != NO_VALUE)
			rank.collectives[collective_kind_of(collective)] = collective;
	}
	if (!count && !(process->rank && process->devices->len == 1))
		return;

	const struct step_summary_row *steps =
		report_row(report, &step_summary_table, process->index);
	rank.rank = process->rank;
	rank.host = process->host;
	rank.step_ns = steps ? steps->median_ns : NO_VALUE;
	g_array_append_val(ranks, rank);
}

/* Two processes with one rank come from files of different times, and cannot be compared. */
static bool repeats_a_rank(const struct catalog *catalog)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		if (process->rank && process->has_work &&
		    !g_hash_table_add(seen, (void *)process->rank))
			return true;
	}
	return false;
}

/*
 * Sums how much longer each rank took for each kind of collective than the quickest rank did, in as
 * many as all ran. False if their numbers differ much.
 */
static bool sum_waits(const struct rank_row *ranks, guint count, double *waits_ns)
{
	for (int kind = 0; kind < COLLECTIVE_COUNT; kind++) {
		int64_t least = INT64_MAX, most = 0, quickest_ns = INT64_MAX;
		for (guint i = 0; i < count; i++) {
			const struct collective_row *collective = ranks[i].collectives[kind];
			least = MIN(least, collective ? collective->count : 0);
			most = MAX(most, collective ? collective->count : 0);
			quickest_ns = MIN(quickest_ns, collective ? collective->mean_ns : 0);
		}
		if ((most - least) * 100 > most * COUNT_TOLERANCE_PERCENT)
			return false;
		for (guint i = 0; least && i < count; i++)
			waits_ns[i] += (double)(ranks[i].collectives[kind]->mean_ns - quickest_ns) *
				       (double)least;
	}
	return true;
}

static int64_t to_ns(double time_ns)
{
	return time_ns < (double)INT64_MAX ? (int64_t)time_ns : INT64_MAX;
}

static void find_straggler(struct report *report, struct rank_row *ranks, guint count)
{
	g_autofree double *waits_ns = g_new0(double, count);
	bool repeats = repeats_a_rank(report->catalog);
	if (repeats || !sum_waits(ranks, count, waits_ns)) {
		report_finding(
			report, "ranks-not-comparable",
			repeats ? "No straggler can be named: a rank is in the trace more "
				  "than once. Give one file for each rank."
				: "No straggler can be named: the ranks did not run the same "
				  "collectives. Give the same steps of ranks that do.");
		return;
	}

	guint last = 0;
	for (guint i = 1; i < count; i++)
		last = waits_ns[i] < waits_ns[last] ? i : last;
	double lead_ns = 0;
	for (guint i = 0; i < count; i++) {
		ranks[i].waiting_ns = to_ns(waits_ns[i]);
		lead_ns += (waits_ns[i] - waits_ns[last]) / (count - 1);
	}

	struct rank_row *rank = &ranks[last];
	rank->straggler = lead_ns > 0 && lead_ns * 100 >= (double)rank->span_ns * STRAGGLER_PERCENT;
	if (!rank->straggler) {
		report_finding(
			report, "no-straggler",
			report_text(report,
				    "None of these %u ranks is a straggler: they spend about "
				    "equally long in collectives.",
				    count));
		return;
	}
	double others_compute_ns = 0;
	for (guint i = 0; i < count; i++)
		others_compute_ns += i == last ? 0 : (double)ranks[i].compute_ns / (count - 1);
	report_finding(
		report, "straggler",
		report_text(report,
			    "The straggler of these %u ranks is %s: the others spend a mean of %s "
			    "longer in the same collectives, waiting for it. It computes for %s; "
			    "they do for %s.",
			    count, rank->device, duration_text(to_ns(lead_ns)).text,
			    duration_text(rank->compute_ns).text,
			    duration_text(to_ns(others_compute_ns)).text));
}

static void conclude(struct report *report)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct rank_row));
	for (guint i = 0; i < report->catalog->devices->len; i++)
		add_rank(report, i, ranks);
	if (ranks->len < 2)
		return;
	if (report_table(report, collective_table.key)->rows->len)
		find_straggler(report, &g_array_index(ranks, struct rank_row, 0), ranks->len);
	for (guint i = 0; i < ranks->len; i++)
		report_add_row(report, &rank_table, &g_array_index(ranks, struct rank_row, i));
}

const struct metric ranks_metric = {
	.tables = TABLES(&rank_table),
	.conclude = conclude,
};
