/* Conclusions, in plain words, from the other tables. */
#include "analysis/metrics/findings.h"

#include "analysis/base/units.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/wall.h"

/* The work is too small if getting it to the GPU and back takes this many times as long. */
#define TOO_SMALL_FACTOR 10

#define FINDING(...) COLUMN(finding_row, __VA_ARGS__)
const struct table_def finding_table = {
	.key = "findings",
	.meaning = "Conclusions in plain words. `too-small-for-gpu`: start-up, allocation and "
		   "copies took over " G_STRINGIFY(
			   TOO_SMALL_FACTOR) " times as long as the kernels. `no-gpu-activity` and "
					     "`gpu-not-traced`: there is no GPU work to report.",
	.row_bytes = sizeof(struct finding_row),
	.columns = COLUMNS(FINDING(finding, UNIT_TEXT, NULL, "Its stable name"),
			   FINDING(text, UNIT_TEXT, NULL, "The sentence")),
};

void report_finding(struct report *report, const char *finding, const char *text)
{
	report_add_row(report, &finding_table, &(struct finding_row){ { 0 }, finding, text });
}

static void explain_no_activity(struct report *report)
{
	bool worked = false, refused = false, watched = false;
	for (guint i = 0; i < report->catalog->processes->len; i++) {
		const struct process *process = catalog_process(report->catalog, i);
		worked |= process->has_work;
		refused |= process_noticed(process, NOTICE_NO_GPU);
		watched |= process->source != NULL;
	}
	if (worked)
		report_finding(report, "no-gpu-activity",
			       "There is no GPU activity in the selected range or window.");
	else if (refused)
		report_finding(report, "gpu-not-traced",
			       "GPU work was not traced, so this report cannot say whether the GPU "
			       "was busy.");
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

static void weigh_work(struct report *report)
{
	const struct catalog *catalog = report->catalog;
	double kernel_ns = 0, setup_ns = 0, copy_ns = 0;
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct wall_row *wall = report_row(report, &wall_table, i);
		if (process_noticed(catalog_process(catalog, i), NOTICE_NO_GPU))
			return;
		if (wall->kernel_ns <= 0)
			continue;
		kernel_ns += (double)wall->kernel_ns;
		setup_ns += (double)MAX(wall->startup_ns, 0) + (double)MAX(wall->allocation_ns, 0);
		copy_ns += (double)wall->copy_ns;
	}
	double cost_ns = setup_ns + copy_ns;
	const char *cure = copy_ns > kernel_ns
				   ? "Do more on the GPU with each byte that you copy"
				   : "Give the GPU more to do each time that the program starts";
	if (cost_ns > TOO_SMALL_FACTOR * kernel_ns && cost_ns < 1e18)
		report_finding(
			report, "too-small-for-gpu",
			report_text(
				report,
				"The work is too small to repay the GPU: kernels ran for %s, "
				"and start-up, allocation and copies took %s, %s times as "
				"long. A CPU that does the same work in under %s is faster. %s.",
				duration_text((int64_t)kernel_ns).text,
				duration_text((int64_t)cost_ns).text,
				count_text((int64_t)(cost_ns / kernel_ns)).text,
				duration_text((int64_t)(cost_ns + kernel_ns)).text, cure));
}

static void conclude(struct report *report)
{
	if (!overlap_has_work(report))
		explain_no_activity(report);
	else if (report->options.selection.from_ns == NO_VALUE &&
		 report->options.selection.to_ns == NO_VALUE)
		weigh_work(report);
}

const struct metric findings_metric = {
	.tables = TABLES(&finding_table),
	.conclude = conclude,
};
