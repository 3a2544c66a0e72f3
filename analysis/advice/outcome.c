#include "analysis/advice/outcome.h"

#include "analysis/advice/tables.h"
#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/short_name.h"
#include "analysis/base/units.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/quality.h"

/* A replay further than this from the measured time has missed something that matters. */
#define TRUSTED_PERCENT 5
#define MUCH_WARM_UP_PERCENT 25

struct member {
	struct span life;
	const struct outcome *outcome;
};

static int compare_starts(const void *a, const void *b)
{
	return ORDER((*(struct process *const *)a)->life.start_ns,
		     (*(struct process *const *)b)->life.start_ns);
}

/* The caller owns the array, and the catalog the processes. */
static GPtrArray *processes_by_start(const struct catalog *catalog)
{
	GPtrArray *processes = g_ptr_array_new();
	g_ptr_array_extend(processes, catalog->processes, NULL, NULL);
	g_ptr_array_sort(processes, compare_starts);
	return processes;
}

/* What the job gains when each of some processes that run side by side gains its own saving. */
static int64_t shared_saving_ns(const struct member *members, size_t count, int64_t longest_ns,
				int rule)
{
	int64_t after_ns = 0;
	for (size_t i = 0; i < count; i++) {
		const struct outcome *outcome = members[i].outcome;
		int64_t saving_ns =
			rule < RULE_COUNT ? outcome->saving_ns[rule] : outcome->combined_saving_ns;
		after_ns = MAX(after_ns, outcome->measured_ns - saving_ns);
	}
	return longest_ns - after_ns;
}

/* Processes that run side by side take as long as the longest of them. */
static void add_group(struct outcome *total, const struct member *members, size_t count)
{
	const struct outcome *longest = members[0].outcome;
	int64_t best_case_ns = 0;
	for (size_t i = 0; i < count; i++) {
		const struct outcome *outcome = members[i].outcome;
		longest = outcome->measured_ns > longest->measured_ns ? outcome : longest;
		best_case_ns = MAX(best_case_ns, outcome->best_case_ns);
		total->works += outcome->works;
		total->steady_works += outcome->steady_works;
		total->steady_from_ns = MAX(total->steady_from_ns, outcome->steady_from_ns);
		total->works_without_call += outcome->works_without_call;
		for (int rule = 0; rule < RULE_COUNT; rule++)
			evidence_merge(&total->evidence[rule], &outcome->evidence[rule]);
	}
	total->measured_ns += longest->measured_ns;
	add_capped(&total->replayed_ns, longest->replayed_ns);
	total->warm_up_ns += longest->warm_up_ns;
	total->best_case_ns += best_case_ns;
	for (int part = 0; part < PART_COUNT; part++)
		add_capped(&total->parts_ns[part], longest->parts_ns[part]);
	for (int rule = 0; rule < RULE_COUNT; rule++)
		total->saving_ns[rule] +=
			shared_saving_ns(members, count, longest->measured_ns, rule);
	total->combined_saving_ns +=
		shared_saving_ns(members, count, longest->measured_ns, RULE_COUNT);
}

static void add_processes(struct outcome *total, const struct catalog *catalog,
			  struct outcome *const *outcomes)
{
	g_autofree struct member *members = g_new(struct member, catalog->processes->len + 1);
	g_autoptr(GPtrArray) processes = processes_by_start(catalog);
	size_t count = 0;
	for (guint i = 0; i < processes->len; i++) {
		const struct process *process = processes->pdata[i];
		const struct outcome *outcome = outcomes[process->index];
		if (outcome && outcome->works > 0)
			members[count++] = (struct member){ process->life, outcome };
	}
	for (size_t first = 0, end = 0; first < count; first = end) {
		int64_t until_ns = members[first].life.end_ns;
		for (end = first + 1; end < count && members[end].life.start_ns < until_ns; end++)
			until_ns = MAX(until_ns, members[end].life.end_ns);
		add_group(total, members + first, end - first);
	}
}

static const char *name_of(const struct report *report, const struct leader *leader)
{
	return names_text(report->catalog->names, leader_name(leader));
}

static const char *describe_evidence(struct report *report, const struct rule *rule,
				     const struct evidence *evidence, const struct advice_row *row)
{
	g_autoptr(GString) text = g_string_new(NULL);
	rule->describe(evidence, text);
	g_autofree char *kernel = row->kernel ? short_name(row->kernel) : NULL;
	const char *const nouns[] = { "range", "buffer", "kernel" };
	const char *const names[] = { row->range, row->buffer, kernel };
	const char *lead = " (chiefly ";
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!names[i] ||
		    (i == 0 && g_strcmp0(names[i], report->options.selection.range) == 0))
			continue;
		g_string_append_printf(text, "%s%s \"%s\"", lead, nouns[i], names[i]);
		lead = ", ";
	}
	return report_text(report, "%s%s.", text->str, *lead == ',' ? ")" : "");
}

static bool is_whole_run(const struct report *report)
{
	return !report->options.selection.range && report->options.selection.from_ns == NO_VALUE &&
	       report->options.selection.to_ns == NO_VALUE;
}

static const char *describe_basis(struct report *report, const struct rule *rule,
				  const struct evidence *evidence)
{
	static const char *const sources[] = {
		[RATE_UNNEEDED] = "",
		[RATE_TRACE] = " Rates are from this trace.",
		[RATE_CALIBRATION] = " Rates are from `cutide calibrate`.",
		[RATE_NOMINAL] =
			" The rate is the link's nominal one; `cutide calibrate` measures it.",
		[RATE_GUESSED] =
			" The trace does not name the link, so the rate is that of PCIe 5.",
	};
	g_autoptr(GString) text = g_string_new(sources[evidence->rates]);
	if (evidence->setup_ns > 0)
		g_string_append_printf(
			text,
			is_whole_run(report)
				? " The saving is net of %s to set it up."
				: " Setting it up costs %s once, outside this selection.",
			duration_text(evidence->setup_ns).text);
	else if (rule == &pin_host_memory_rule && evidence->at_most)
		g_string_append(text, " The cost of pinning is not known, and is left out.");
	if (rule == &use_graphs_rule)
		g_string_append(text,
				" Tracing slows each launch, so an untraced run has less to save.");
	return report_text(report, "%s", g_strchug(text->str));
}

/* A selection is taken to leave out the program's setting up. */
static int64_t setup_paid_ns(const struct report *report, const struct evidence *evidence)
{
	return is_whole_run(report) ? evidence->setup_ns : 0;
}

static struct advice_row make_row(struct report *report, const struct outcome *total, int index)
{
	static const char *const sources[] = { NULL, "trace", "calibration", "nominal", "nominal" };
	const struct rule *rule = all_rules[index];
	const struct evidence *evidence = &total->evidence[index];
	int64_t saving_ns = total->saving_ns[index] - setup_paid_ns(report, evidence);
	struct advice_row row = {
		.rule = rule->name,
		.saving_ns = saving_ns,
		.predicted_ns = total->measured_ns - saving_ns,
		.saving_percent = percent(saving_ns, total->measured_ns),
		.setup_ns = evidence->setup_ns ? evidence->setup_ns : NO_VALUE,
		.at_most = evidence->at_most,
		.title = rule->title,
		.change = rule->change,
		.assumes = rule->assumes,
		.rates = sources[evidence->rates],
		.range = name_of(report, &evidence->range),
		.buffer = name_of(report, &evidence->buffer),
		.kernel = name_of(report, &evidence->kernel),
		.count = evidence->count,
		.bytes = evidence->bytes ? evidence->bytes : NO_VALUE,
		.streams = evidence->streams ? evidence->streams : NO_VALUE,
	};
	if (evidence->streams)
		row.title = report_text(report, "%s in %s streams", rule->title,
					count_text(evidence->streams).text);
	row.evidence = describe_evidence(report, rule, evidence, &row);
	const char *basis = describe_basis(report, rule, evidence);
	row.text = report_text(report, "%s %s Assumes: %s%s%s", row.evidence, row.change,
			       row.assumes, *basis ? " " : "", basis);
	return row;
}

static int compare_advice(const void *a, const void *b)
{
	const struct advice_row *first = a, *second = b;
	int order = ORDER(second->saving_ns, first->saving_ns);
	return order ? order : g_strcmp0(first->rule, second->rule);
}

/* Returns the saving of all the rows together. */
static int64_t add_advice(struct report *report, const struct outcome *total)
{
	int64_t best_ns = 0, setup_ns = 0, rows = 0;
	for (int i = 0; i < RULE_COUNT; i++) {
		int64_t saving_ns =
			total->saving_ns[i] - setup_paid_ns(report, &total->evidence[i]);
		if (saving_ns <= 0 || percent(saving_ns, total->measured_ns) < WORTHWHILE_PERCENT)
			continue;
		struct advice_row row = make_row(report, total, i);
		report_add_row(report, &advice_table, &row);
		best_ns = MAX(best_ns, saving_ns);
		setup_ns += total->saving_ns[i] - saving_ns;
		rows++;
	}
	report_sort(report, &advice_table, compare_advice);
	return rows > 1 ? MAX(best_ns, total->combined_saving_ns - setup_ns) : best_ns;
}

bool other_threads_matter(const struct report *report, int64_t works)
{
	int64_t launches = table_sum(report_table(report, "left_out"), "foreign_launches");
	return launches > 0 && percent(launches, works + launches) > TRUSTED_PERCENT;
}

static void tell_of_warm_up(const struct report *report, const struct outcome *total, GString *text)
{
	g_string_append_printf(text,
			       " Setting up for kernels that run for the first time takes %s; ",
			       duration_text(total->warm_up_ns).text);
	int64_t first_ns = report->catalog->first_activity_ns;
	if (total->steady_works > total->works / 2 && total->steady_from_ns > first_ns)
		g_string_append_printf(text,
				       "`--from=%" G_GINT64_FORMAT "ms` selects what comes after.",
				       (total->steady_from_ns - first_ns) / 1000000 + 1);
	else
		g_string_append(text, "`--range` or `--from` can select the steady part.");
}

static bool shares_a_device(const struct catalog *catalog)
{
	g_autoptr(GPtrArray) processes = processes_by_start(catalog);
	g_autofree int64_t *used_until_ns = g_new0(int64_t, catalog->devices->len + 1);
	for (guint i = 0; i < processes->len; i++) {
		const struct process *process = processes->pdata[i];
		for (guint n = 0; process->has_work && n < process->devices->len; n++) {
			const struct device *device = process->devices->pdata[n];
			if (process->life.start_ns < used_until_ns[device->index])
				return true;
			used_until_ns[device->index] = process->life.end_ns;
		}
	}
	return false;
}

static void list_doubts(const struct report *report, const struct outcome *total, GString *text)
{
	const struct quality_row *quality = report_row(report, &quality_table, 0);
	if (!quality->complete)
		g_string_append(text, " The trace is incomplete, so the predictions are unsure.");
	if (shares_a_device(report->catalog))
		g_string_append(text, " Processes share a GPU, and each is replayed as if alone: "
				      "another may use the time that it leaves idle, so a fix may "
				      "save less.");
	if (percent(total->works_without_call, total->works) > TRUSTED_PERCENT)
		g_string_append_printf(
			text,
			" %s of the GPU's operations have no call, which hides them from most "
			"rules.",
			percent_text(percent(total->works_without_call, total->works)).text);
	if (other_threads_matter(report, total->works))
		g_string_append(text, " The range leaves out other threads' launches, so the "
				      "predictions are unsure; `--from` and `--to` "
				      "take them in.");
	else if (percent(ABS(total->replayed_ns - total->measured_ns), total->measured_ns) >
		 TRUSTED_PERCENT)
		g_string_append_printf(text,
				       " The replay takes %s, not the measured %s, so something "
				       "that the model lacks, such as another process on the GPU, "
				       "held the work up.",
				       duration_text(total->replayed_ns).text,
				       duration_text(total->measured_ns).text);
	if (percent(total->warm_up_ns, total->measured_ns) > MUCH_WARM_UP_PERCENT)
		tell_of_warm_up(report, total, text);
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		if (process->has_work && !process->has_calls) {
			g_string_append(text,
					" Processes with no calls in the trace are left out.");
			break;
		}
	}
}

static bool is_too_small(const struct report *report)
{
	const struct table *findings = report_table(report, finding_table.key);
	for (guint i = 0; i < findings->rows->len; i++) {
		const struct finding_row *row = table_row(findings, i);
		if (g_str_equal(row->finding, "too-small-for-gpu"))
			return true;
	}
	return false;
}

static void judge(struct report *report, const struct outcome *total, struct replay_row *row)
{
	g_autoptr(GString) doubts = g_string_new(NULL);
	list_doubts(report, total, doubts);
	double host_percent = percent(row->host_ns + row->latency_ns, row->replayed_ns);
	guint fixes = report_table(report, advice_table.key)->rows->len;
	if (fixes == 1) {
		row->verdict = "advice";
		row->text = doubts->len ? report_text(report, "%s", g_strchug(doubts->str)) : NULL;
		return;
	}
	if (fixes > 1) {
		row->verdict = "advice";
		row->text = report_text(
			report, "Together, the fixes would save %s of %s (%s).%s",
			duration_text(row->combined_saving_ns).text,
			duration_text(row->measured_ns).text,
			percent_text(percent(row->combined_saving_ns, row->measured_ns)).text,
			doubts->str);
		return;
	}
	if (host_percent > 50)
		g_string_append_printf(doubts,
				       " Yet the host and latency are %s of the critical path.",
				       percent_text(host_percent).text);
	if (is_too_small(report))
		g_string_append(doubts, " Leaving the work to the CPU may save more, which a trace "
					"cannot show.");
	row->verdict = doubts->len ? "inconclusive" : "well-tuned";
	row->text = report_text(report, "%s of the fixes that cutide knows would save %d%%.%s",
				doubts->len ? "None" : "Well tuned: none", WORTHWHILE_PERCENT,
				doubts->str);
}

static void report_no_model(struct report *report)
{
	bool lacks_calls = false;
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		lacks_calls |= process->has_work && !process->has_calls;
	}
	report_add_row(report, &replay_table,
		       &(struct replay_row){
			       { 0 },
			       "not-modelled",
			       lacks_calls
				       ? "There is no advice: the trace has no CUDA calls, so it "
					 "does not show what waited for what."
				       : NULL,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE,
			       NO_VALUE });
}

void report_outcomes(struct report *report, struct outcome *const *outcomes)
{
	g_autofree struct outcome *total = g_new0(struct outcome, 1);
	add_processes(total, report->catalog, outcomes);
	if (total->measured_ns == 0) {
		report_no_model(report);
		return;
	}
	struct replay_row row = {
		.measured_ns = total->measured_ns,
		.replayed_ns = total->replayed_ns,
		.compute_ns = total->parts_ns[PART_COMPUTE],
		.copy_ns = total->parts_ns[PART_COPY],
		.comm_ns = total->parts_ns[PART_COMMUNICATION],
		.host_ns = total->parts_ns[PART_HOST],
		.latency_ns = total->parts_ns[PART_LATENCY],
		.best_case_ns = total->best_case_ns,
		.combined_saving_ns = add_advice(report, total),
	};
	judge(report, total, &row);
	report_add_row(report, &replay_table, &row);
}
