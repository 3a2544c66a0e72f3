/* Conclusions, in plain words, from the other tables. */
#include "analysis/metrics/findings.h"

#include "analysis/metrics/endings.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/quality.h"
#include "analysis/metrics/standstills.h"
#include "analysis/metrics/too_small.h"

#define FINDING(...) COLUMN(finding_row, __VA_ARGS__)
const struct table_def finding_table = {
	.key = "findings",
	.meaning = "Conclusions in plain words. `too-small-for-gpu`: start-up, allocation and "
		   "copies took [far longer than the kernels](report.md#findings). "
		   "`no-gpu-activity` and `gpu-not-traced`: there is no GPU work to report. "
		   "`unaccounted-time` and `host-functions`: issued work stood still.",
	.row_bytes = sizeof(struct finding_row),
	.columns = COLUMNS(FINDING(finding, UNIT_TEXT, NULL, "Its stable name"),
			   FINDING(text, UNIT_TEXT, NULL, "The sentence"),
			   FINDING(command, UNIT_TEXT, NULL,
				   "A command to run next, with `PROGRAM` for your own")),
};

void report_finding(struct report *report, const char *finding, const char *text)
{
	report_add_row(report, &finding_table, &(struct finding_row){ { 0 }, finding, text });
}

bool report_has_finding(const struct report *report, const char *finding)
{
	const struct table *findings = report_table(report, finding_table.key);
	for (guint i = 0; i < findings->rows->len; i++)
		if (g_str_equal(((const struct finding_row *)table_row(findings, i))->finding,
				finding))
			return true;
	return false;
}

static void explain_no_activity(struct report *report)
{
	bool worked = false, unseen = false, excerpt = false, watched = false, maybe_off = false;
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		const struct ending_row *ending = report_row(report, &ending_table, i);
		worked |= process->has_work;
		unseen |= process_noticed(process, NOTICE_NO_GPU) || (ending && !ending->windows);
		excerpt |= ending && ending_is_excerpt(ending);
		watched |= process->source != NULL;
		maybe_off |= process_is_from_pytorch_profiler(process) && !process->has_calls;
	}
	const struct quality_row *quality = report_row(report, &quality_table, 0);
	if (worked && !quality->launches_without_work)
		report_finding(report, "no-gpu-activity",
			       "There is no GPU activity in the selected range or window.");
	else if (unseen || quality->launches_without_work)
		report_finding(report, "gpu-not-traced",
			       "GPU work was not traced, so this report cannot say whether the GPU "
			       "was busy.");
	else if (maybe_off)
		report_finding(
			report, "no-gpu-activity",
			"There is no GPU activity in this trace. Either the program did not use "
			"the GPU, or the profiler's activities lacked ProfilerActivity.CUDA.");
	else if (excerpt)
		report_finding(report, "no-gpu-activity",
			       "There was no GPU activity while tracing was on, which was for only "
			       "part of the run.");
	else if (watched)
		report_finding(
			report, "no-gpu-activity",
			"There is no GPU activity in this trace: no kernel, copy or memset.");
	else
		report_finding(
			report, "no-gpu-activity",
			"There is no GPU activity in this trace. Either the program did not use "
			"CUDA, or it ran without the bridge, which `cutide record` loads.");
}

static void conclude(struct report *report)
{
	if (!overlap_has_work(report))
		explain_no_activity(report);
	else if (report->options.selection.from_ns == NO_VALUE &&
		 report->options.selection.to_ns == NO_VALUE)
		weigh_work(report);
	standstills_explain(report);
}

const struct metric findings_metric = {
	.tables = TABLES(&finding_table),
	.conclude = conclude,
};
