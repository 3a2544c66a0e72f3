/* The ranks of a job side by side, and their collectives split into waiting and moving data. */
#include "analysis/metrics/ranks.h"

#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/metrics/collectives.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/rank_findings.h"
#include "analysis/metrics/steps.h"

/* Ranks of different groups or runs match now and then by chance. */
#define LEAST_MATCHED_PERCENT 30

struct rank_row {
	struct row row;
	const char *rank, *host, *device, *process;
	int64_t span_ns, compute_ns, comm_ns, exposed_ns;
	double comm_hidden_percent;
	int64_t idle_ns, known_idle_ns, step_ns, matched, waiting_ns, moving_ns, late_steps;
	bool straggler;
	struct straggler worst; /* no column, and only in the row of that rank */
};

struct match_row {
	struct row row;
	const char *collective, *first;
	int64_t ranks, group_size, count, bytes, waiting_ns, moving_ns;
	double bus_gb_per_s;
};

/* clang-format off */
#define RANK(...) COLUMN(rank_row, __VA_ARGS__)
static const struct table_def rank_table = {
	.key = "ranks",
	.title = "Ranks",
	.meaning = "The [ranks](ranks.md) of a job side by side, if there are several: each process "
		   "on each device where it communicates, and a process that has a rank and one "
		   "device. The figures are of its own work, even if it shares the device.",
	.row_bytes = sizeof(struct rank_row),
	.columns = COLUMNS(
		RANK(rank, UNIT_TEXT, NULL, "The rank of its process"),
		RANK(host, UNIT_TEXT, NULL, "Its host"),
		RANK(device, UNIT_TEXT, "device", "The device's label"),
		RANK(process, UNIT_TEXT, "process", "The process's label, if it shares the device"),
		RANK(span_ns, UNIT_NS, "span", "From its first work to its last"),
		RANK(compute_ns, UNIT_NS, "compute", "A kernel ran that is not for communication"),
		RANK(comm_ns, UNIT_NS, "comm", "A communication kernel ran"),
		RANK(exposed_ns, UNIT_NS, "exposed", "One ran, and no compute"),
		RANK(comm_hidden_percent, UNIT_PERCENT, "overlap",
		     "The share of `comm_ns` during which compute ran"),
		RANK(idle_ns, UNIT_NS, NULL, "The trace has nothing of its own that ran"),
		RANK(known_idle_ns, UNIT_NS, "idle", "That, less its device's `unaccounted_ns`"),
		RANK(step_ns, UNIT_NS, "step", "The median step of its process"),
		RANK(matched, UNIT_COUNT, NULL, "Its collectives that were matched with the other ranks'"),
		RANK(waiting_ns, UNIT_NS, "est. wait",
		     "The part of those in which it waited for a later rank. From a sample, it is "
		     "scaled to all of its collectives, as is the next"),
		RANK(moving_ns, UNIT_NS, NULL, "The rest of them"),
		RANK(late_steps, UNIT_COUNT, "late in", "Steps in which the others waited for it most"),
		RANK(straggler, UNIT_FLAG, NULL, "It is [a straggler](ranks.md#the-straggler)")),
};

#define MATCH(...) COLUMN(match_row, __VA_ARGS__)
static const struct table_def match_table = {
	.key = "matched_collectives",
	.title = "Collectives across ranks",
	.meaning = "The collectives that were [matched](ranks.md#matching-collectives), by "
		   "communicator and kind, the longest in all first. Times are those of one rank, "
		   "on average.",
	.row_bytes = sizeof(struct match_row),
	.ranked = true,
	.columns = COLUMNS(
		MATCH(collective, UNIT_TEXT, "collective", "Its kind"),
		MATCH(first, UNIT_TEXT, NULL, "The first of its ranks"),
		MATCH(ranks, UNIT_COUNT, "ranks", "Its ranks that are in the trace"),
		MATCH(group_size, UNIT_COUNT, "of", "All of its ranks, where the trace says"),
		MATCH(count, UNIT_COUNT, "count", "Collectives, each counted once"),
		MATCH(bytes, UNIT_BYTES, "size", "The sum of their sizes, where the trace has them"),
		MATCH(waiting_ns, UNIT_NS, "waiting", "Waiting for a later rank"),
		MATCH(moving_ns, UNIT_NS, "moving",
		      "The rest: moving data, or waiting for a rank that is not in the trace"),
		MATCH(bus_gb_per_s, UNIT_GB_PER_S, "bus GB/s",
		      "[Bus bandwidth](ranks.md#sizes-and-bus-bandwidth) of those with a size, "
		      "over their `moving_ns`")),
};
/* clang-format on */

/* The ranks, and a row for each. */
struct job {
	GArray *ranks, *rows;
};

/* Its own figures if it shares the device, and the device's if not. */
static struct share_row share_of(const struct report *report, const struct rank *rank)
{
	const struct table *shares = report_table(report, share_table.key);
	size_t first, count = table_rows_of(shares, rank->device->index, &first);
	for (size_t i = first; i < first + count; i++) {
		const struct share_row *share = table_row(shares, i);
		if (share->process == rank->process->index)
			return *share;
	}
	const struct overlap_row *all = report_row(report, &overlap_table, rank->device->index);
	if (count > 0)
		return (struct share_row){ 0 };
	return (struct share_row){ .span_ns = all->span_ns,
				   .compute_ns = all->compute_ns,
				   .comm_ns = all->comm_ns,
				   .comm_hidden_ns = all->comm_hidden_ns,
				   .idle_ns = all->idle_ns };
}

static void find_logs(const struct report *report, struct rank *rank)
{
	const struct table *logs = report_table(report, log_table.key);
	size_t first, count = table_rows_of(logs, rank->device->index, &first);
	for (size_t i = first; i < first + count; i++) {
		const struct log_row *log = table_row(logs, i);
		if (log->process != rank->process->index)
			continue;
		rank->logs = rank->logs ?: log;
		rank->log_count++;
	}
}

static const char *name_of(struct report *report, const struct rank *rank)
{
	const struct process *process = rank->process;
	if (process->rank && process->devices->len == 1)
		return report_text(report, "rank %s", process->rank);
	if (process->rank)
		return report_text(report, "rank %s on GPU %u", process->rank,
				   rank->device->ordinal);
	if (rank->device->users == 1)
		return rank->device->label;
	return report_text(report, "%s on %s", process->label, rank->device->label);
}

static void add_rank(struct report *report, struct rank rank, struct job *job)
{
	const struct process *process = rank.process;
	bool shared = rank.device->users > 1;
	find_logs(report, &rank);
	bool communicates = rank.log_count > 0 ||
			    (!shared && report_row(report, &collective_table, rank.device->index));
	if (!communicates && !(process->rank && process->devices->len == 1))
		return;
	struct share_row share = share_of(report, &rank);
	const struct step_summary_row *steps =
		report_row(report, &step_summary_table, process->index);
	const struct overlap_row *overlap = report_row(report, &overlap_table, rank.device->index);
	struct rank_row row = {
		.rank = process->rank,
		.host = process->host,
		.device = rank.device->label,
		.process = shared ? process->label : NULL,
		.span_ns = share.span_ns,
		.compute_ns = share.compute_ns,
		.comm_ns = share.comm_ns,
		.exposed_ns = share.comm_ns - share.comm_hidden_ns,
		.comm_hidden_percent = percent(share.comm_hidden_ns, share.comm_ns),
		.idle_ns = share.idle_ns,
		.known_idle_ns =
			share.idle_ns - CLAMP(overlap->unaccounted_ns, 0, MAX(share.idle_ns, 0)),
		.step_ns = steps ? steps->median_ns : NO_VALUE,
		.matched = NO_VALUE,
		.waiting_ns = NO_VALUE,
		.moving_ns = NO_VALUE,
		.late_steps = NO_VALUE,
	};
	rank.name = name_of(report, &rank);
	rank.span_ns = MAX(share.span_ns, 0);
	g_array_append_val(job->ranks, rank);
	g_array_append_val(job->rows, row);
}

/* Two processes with one rank come from different runs, and cannot be compared. */
static bool repeats_a_rank(const struct rank *ranks, guint count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < count; i++) {
		const struct process *process = ranks[i].process;
		if (!process->rank || !ranks[i].log_count)
			continue;
		if ((g_hash_table_lookup(seen, process->rank) ?: process) != process)
			return true;
		g_hash_table_insert(seen, (void *)process->rank, (void *)process);
	}
	return false;
}

static void add_match(struct report *report, const struct rank *ranks, const struct group *group)
{
	double bytes = 0, waiting_ns = 0, moving_ns = 0, bus_bytes = 0, bus_ns = 0;
	for (guint member = 0; member < group->size; member++) {
		for (guint i = 0; i < group->count; i++) {
			const struct logged *own = group_logged(group, member, i);
			double wait_ns = (double)group_wait_ns(group, member, i);
			double on_bus =
				collective_bus_bytes(group->kind, own->bytes, group->declared_size);
			bytes += (double)own->bytes;
			waiting_ns += wait_ns;
			moving_ns += (double)own->duration_ns - wait_ns;
			bus_bytes += on_bus;
			bus_ns += on_bus > 0 ? (double)own->duration_ns - wait_ns : 0;
		}
	}
	struct match_row row = {
		.collective = collective_kind_labels[group->kind],
		.first = ranks[group->ranks[0]].name,
		.ranks = group->size,
		.group_size = group->declared_size > 0 ? group->declared_size : NO_VALUE,
		.count = group->count,
		.bytes = bytes > 0 ? rounded(bytes / group->size) : NO_VALUE,
		.waiting_ns = rounded(waiting_ns / group->size),
		.moving_ns = rounded(moving_ns / group->size),
		.bus_gb_per_s = bus_ns > 0 ? bus_bytes / bus_ns : NO_REAL,
	};
	report_add_row(report, &match_table, &row);
}

/* The sort is stable, and the groups come in a fixed order. */
static int compare_matches(const void *left, const void *right)
{
	const struct match_row *a = left, *b = right;
	return ORDER((double)b->waiting_ns + (double)b->moving_ns,
		     (double)a->waiting_ns + (double)a->moving_ns);
}

static void fill_row(const struct rank *rank, const struct rank_lateness *own, bool by_steps,
		     struct rank_row *row)
{
	row->matched = rank->matched;
	if (rank->matched == 0)
		return;
	double scale = rank->kept < rank->collectives
			       ? (double)rank->collectives / (double)rank->matched
			       : 1;
	row->waiting_ns = rounded(own->waiting_ns * scale);
	row->moving_ns = rounded(own->moving_ns * scale);
	row->late_steps = by_steps ? own->late : NO_VALUE;
	row->straggler = own->straggler;
}

static struct straggler worst_straggler(const struct rank *ranks, const struct lateness *lateness)
{
	const struct rank *rank = &ranks[lateness->worst];
	if (!lateness->stragglers || rank->device->users > 1)
		return (struct straggler){ 0 };
	double scale = rank->kept < rank->collectives
			       ? (double)rank->collectives / (double)rank->matched
			       : 1;
	return (struct straggler){ rank->name, rounded(lateness->total_ns * scale),
				   rounded((double)lateness->ranks[lateness->worst].last * scale) };
}

struct straggler ranks_straggler(const struct report *report)
{
	const struct table *table = report_table(report, rank_table.key);
	for (guint i = 0; i < table->rows->len; i++) {
		const struct rank_row *row = table_row(table, i);
		if (row->worst.name)
			return row->worst;
	}
	return (struct straggler){ 0 };
}

/* NULL if they were compared; else why not. */
static const char *compare_ranks(struct report *report, const struct job *job)
{
	struct rank *ranks = (void *)job->ranks->data;
	guint count = job->ranks->len;
	if (repeats_a_rank(ranks, count))
		return "two processes have the same rank. Give the traces of one run";
	g_autoptr(GArray) groups = matching_run(ranks, count);
	bool enough = false, steps_listed = true;
	for (guint i = 0; i < count; i++) {
		const struct step_summary_row *steps =
			report_row(report, &step_summary_table, ranks[i].process->index);
		if (!ranks[i].log_count && g_array_index(job->rows, struct rank_row, i).comm_ns > 0)
			return "a summary lacks the times of its collectives. Summarise its traces "
			       "again";
		enough |= ranks[i].matched * 100 > ranks[i].kept * LEAST_MATCHED_PERCENT;
		steps_listed &= ranks[i].kept == ranks[i].collectives &&
				(!steps || steps->listed == steps->count);
	}
	if (!enough)
		return "too few collectives ran on all of these ranks together. Give the same "
		       "steps "
		       "of ranks that communicate with each other";

	struct lateness lateness = lateness_judge(ranks, count, groups, steps_listed);
	for (guint i = 0; i < count; i++)
		fill_row(&ranks[i], &lateness.ranks[i], lateness.by_steps,
			 &g_array_index(job->rows, struct rank_row, i));
	g_array_index(job->rows, struct rank_row, lateness.worst).worst =
		worst_straggler(ranks, &lateness);
	for (guint i = 0; i < groups->len; i++)
		add_match(report, ranks, &g_array_index(groups, struct group, i));
	report_sort(report, &match_table, compare_matches);
	rank_findings_add(report, ranks, count, &lateness);
	g_free(lateness.ranks);
	return NULL;
}

static void conclude(struct report *report)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct rank));
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct rank_row));
	struct job job = { ranks, rows };
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		for (guint n = 0; n < process->devices->len; n++)
			add_rank(report, (struct rank){ process, process->devices->pdata[n] },
				 &job);
	}
	if (ranks->len < 2)
		return;
	const char *obstacle = report_table(report, collective_table.key)->rows->len
				       ? compare_ranks(report, &job)
				       : NULL;
	if (obstacle)
		report_finding(report, "ranks-not-comparable",
			       report_text(report, "No straggler can be named: %s.", obstacle));
	for (guint i = 0; i < rows->len; i++)
		report_add_row(report, &rank_table, &g_array_index(rows, struct rank_row, i));
}

const struct metric ranks_metric = {
	.tables = TABLES(&rank_table, &match_table),
	.conclude = conclude,
};
