/* Words the verdict on the whole run, and the caveats that weaken the predictions. */
#include "analysis/advice/wording.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/quality.h"

#define MUCH_WARM_UP_PERCENT 25

static void describe_warm_up(const struct report *report, const struct prediction *total,
			     GString *text)
{
	g_string_append_printf(text,
			       " Setting up for kernels that run for the first time takes %s; ",
			       duration_text(total->warm_up_ns).text);
	int64_t first_ns = report->catalog->first_activity_ns;
	if (total->steady_gpu_ops > total->gpu_ops / 2 && total->steady_from_ns > first_ns)
		g_string_append_printf(text,
				       "`--from=%" G_GINT64_FORMAT "ms` selects what comes after.",
				       (total->steady_from_ns - first_ns) / 1000000 + 1);
	else
		g_string_append(text, "`--range` or `--from` can select the steady part.");
}

static bool a_process_lacks_calls(const struct catalog *catalog)
{
	for (guint i = 0; i < catalog->processes->len; i++)
		if (catalog_process(catalog, i)->has_work &&
		    !catalog_process(catalog, i)->has_calls)
			return true;
	return false;
}

/* Each sentence starts with a space. */
static void list_caveats(const struct report *report, const struct prediction *total, GString *text)
{
	const struct quality_row *quality = report_row(report, &quality_table, 0);
	if (!quality->complete)
		g_string_append(text, " The trace is incomplete, so the predictions are unsure.");
	if (job_shares_a_device(report->catalog))
		g_string_append(text, " Processes share a GPU, and each is replayed as if alone: "
				      "another may use the time that it leaves idle, so a fix may "
				      "save less.");
	double without_call = percent(total->gpu_ops_without_call, total->gpu_ops);
	if (without_call > TRUSTED_PERCENT)
		g_string_append_printf(text,
				       " %s of the GPU's operations have no call, which hides them "
				       "from most rules.",
				       percent_text(without_call).text);
	if (range_omits_launches(report, total->gpu_ops))
		g_string_append(text, " The range leaves out other threads' launches, so the "
				      "predictions are unsure; `--from` and `--to` take them in.");
	else if (percent(ABS(total->replayed_ns - total->measured_ns), total->measured_ns) >
		 TRUSTED_PERCENT)
		g_string_append_printf(text,
				       " The replay takes %s, not the measured %s, so something "
				       "that the model lacks, such as another process on the GPU, "
				       "held the work up.",
				       duration_text(total->replayed_ns).text,
				       duration_text(total->measured_ns).text);
	if (percent(total->warm_up_ns, total->measured_ns) > MUCH_WARM_UP_PERCENT)
		describe_warm_up(report, total, text);
	if (a_process_lacks_calls(report->catalog))
		g_string_append(text, " Processes with no calls in the trace are left out.");
}

static bool is_too_small_for_gpu(const struct report *report)
{
	const struct table *findings = report_table(report, finding_table.key);
	for (guint i = 0; i < findings->rows->len; i++) {
		const struct finding_row *row = table_row(findings, i);
		if (g_str_equal(row->finding, "too-small-for-gpu"))
			return true;
	}
	return false;
}

static void set_verdict(struct report *report, const struct prediction *total,
			struct replay_row *row)
{
	g_autoptr(GString) caveats = g_string_new(NULL);
	list_caveats(report, total, caveats);
	guint fixes = report_table(report, advice_table.key)->rows->len;
	row->verdict = "advice";
	if (fixes > 1)
		row->text = report_text(
			report, "Together, the fixes would save %s of %s (%s).%s",
			duration_text(row->combined_saving_ns).text,
			duration_text(row->measured_ns).text,
			percent_text(percent(row->combined_saving_ns, row->measured_ns)).text,
			caveats->str);
	else if (fixes == 1 && caveats->len > 0)
		row->text = report_text(report, "%s", g_strchug(caveats->str));
	if (fixes > 0)
		return;
	double host_percent = percent(row->host_ns + row->latency_ns, row->replayed_ns);
	if (host_percent > 50)
		g_string_append_printf(caveats,
				       " Yet the host and latency are %s of the critical path.",
				       percent_text(host_percent).text);
	if (is_too_small_for_gpu(report))
		g_string_append(caveats, " Leaving the work to the CPU may save more, which a "
					 "trace cannot show.");
	row->verdict = caveats->len ? "inconclusive" : "well-tuned";
	row->text = report_text(report, "%s of the fixes that cutide knows would save %d%%.%s",
				caveats->len ? "None" : "Well tuned: none", WORTHWHILE_PERCENT,
				caveats->str);
}

static void report_not_modelled(struct report *report)
{
	struct replay_row row = { .verdict = "not-modelled" };
	if (a_process_lacks_calls(report->catalog))
		row.text = "There is no advice: the trace has no CUDA calls, so it does not show "
			   "what waited for what.";
	for (const struct column *column = replay_table.columns; column->key; column++)
		if (column->unit == UNIT_NS)
			CELL(int64_t, &row, column) = NO_VALUE;
	report_add_row(report, &replay_table, &row);
}

void report_verdict(struct report *report, const struct prediction *total)
{
	if (total->measured_ns == 0) {
		report_not_modelled(report);
		return;
	}
	struct replay_row row = {
		.measured_ns = total->measured_ns,
		.replayed_ns = total->replayed_ns,
		.compute_ns = total->parts_ns[PATH_COMPUTE],
		.copy_ns = total->parts_ns[PATH_COPY],
		.comm_ns = total->parts_ns[PATH_COMMUNICATION],
		.host_ns = total->parts_ns[PATH_HOST],
		.latency_ns = total->parts_ns[PATH_LATENCY],
		.best_case_ns = total->best_case_ns,
		.combined_saving_ns = report_fixes(report, total),
	};
	set_verdict(report, total, &row);
	report_add_row(report, &replay_table, &row);
}
