#include "analysis/metrics/standstills.h"

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/units.h"
#include "analysis/metrics/activity.h"
#include "analysis/metrics/findings.h"
#include "analysis/metrics/metric.h"
#include "analysis/metrics/overlap.h"
#include "analysis/metrics/quality.h"

static const struct {
	const char *label, *sentence;
} causes[GAP_CAUSE_COUNT] = {
	[GAP_MISSING_WORK] = { "missing work",
			       "Launches were made whose work the trace lacks, and that work most "
			       "likely ran then." },
	[GAP_EARLIER_WORK] = { "earlier work",
			       "Issued work stood still, most likely behind work that was launched "
			       "before the trace began. Start tracing after a synchronization." },
	[GAP_UNSEEN_WORK] = { "unseen work",
			      "Issued work or a wait stood still, most likely behind work that the "
			      "trace does not show: a child kernel, a graph launched by the GPU, "
			      "dropped records or another process." },
	[GAP_LATE_START] = { "another process",
			     "Work was slow to start though none of the program's own was running, "
			     "as when another process has the GPU." },
	[GAP_HOST_FUNCTION] = { "host functions" },
};

#define STANDSTILL(...) COLUMN(standstill_row, __VA_ARGS__)
const struct table_def standstill_table = {
	.key = "standstills",
	.title = "Why issued work stood still",
	.meaning = "The parts of `idle_ns` in which the device had something to do, by their "
		   "[likely cause](report.md#unaccounted-time), the longest first.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct standstill_row),
	.columns = COLUMNS(
		STANDSTILL(cause, UNIT_TEXT, "likely cause",
			   "`missing work`, `earlier work`, `unseen work`, `another process` or "
			   "`host functions`"),
		STANDSTILL(count, UNIT_COUNT, "count", "Standstills"),
		STANDSTILL(time_ns, UNIT_NS, "time", "Their time"),
		STANDSTILL(unaccounted, UNIT_FLAG, NULL,
			   "It is part of `unaccounted_ns`, as all but host functions are")),
};

struct tally {
	int64_t count[GAP_CAUSE_COUNT], time_ns[GAP_CAUSE_COUNT];
};

struct device_standstills {
	const GArray *pauses;
	struct work_extent extent;
	struct tally inside, latest; /* the span; after the work so far */
	bool has_latest;
};

const char *gap_cause_label(enum gap_cause cause)
{
	return causes[cause].label;
}

static void *create(const struct report *report)
{
	const struct catalog *catalog = report->catalog;
	struct device_standstills *devices =
		g_new0(struct device_standstills, catalog->devices->len);
	for (guint i = 0; i < catalog->devices->len; i++)
		devices[i].pauses = catalog_device(catalog, i)->pauses;
	return devices;
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct device_standstills *device = (struct device_standstills *)state + record->device;
	if (record->type == RECORD_GAP) {
		device->latest.count[record->kind]++;
		device->latest.time_ns[record->kind] += span_ns(sample->time);
		device->has_latest = true;
	}
	if (record->type == RECORD_GAP || record->untimed)
		return;
	struct span gap = work_extent_add(&device->extent, sample->time);
	if (!device->has_latest)
		return;
	bool inside = span_ns(gap) > 0 && !gap_is_untraced(device->pauses, gap);
	for (int cause = 0; inside && cause < GAP_CAUSE_COUNT; cause++) {
		device->inside.count[cause] += device->latest.count[cause];
		device->inside.time_ns[cause] += device->latest.time_ns[cause];
	}
	device->latest = (struct tally){ 0 };
	device->has_latest = false;
}

static int compare(const void *left, const void *right)
{
	const struct standstill_row *a = left, *b = right;
	return ORDER(b->time_ns, a->time_ns) ?: g_strcmp0(a->cause, b->cause);
}

static void finish(void *state, struct report *report)
{
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		const struct tally *tally = &((struct device_standstills *)state)[i].inside;
		for (int cause = 0; cause < GAP_CAUSE_COUNT; cause++)
			if (tally->time_ns[cause] > 0)
				report_add_row(
					report, &standstill_table,
					&(struct standstill_row){ { i },
								  causes[cause].label,
								  tally->count[cause],
								  tally->time_ns[cause],
								  cause != GAP_HOST_FUNCTION });
	}
	report_sort(report, &standstill_table, compare);
}

/* The longest of a device's rows that are unaccounted for, or are not, with the sums of them all.
 */
static struct standstill_row sum_of(const struct report *report, uint32_t device, bool unaccounted)
{
	const struct table *table = report_table(report, standstill_table.key);
	struct standstill_row sum = { { device } };
	size_t first, count = table_rows_of(table, device, &first);
	for (size_t i = first; i < first + count; i++) {
		const struct standstill_row *row = table_row(table, i);
		if (row->unaccounted != unaccounted)
			continue;
		sum.cause = sum.cause ?: row->cause;
		add_capped(&sum.count, MAX(row->count, 0));
		add_capped(&sum.time_ns, MAX(row->time_ns, 0));
	}
	return sum;
}

int64_t standstills_unaccounted_ns(const struct report *report, uint32_t device)
{
	return sum_of(report, device, true).time_ns;
}

/* The device on which such rows take the greatest share. */
struct worst {
	struct standstill_row sum;
	double share;
	int64_t devices; /* on which the share is notable */
};

static struct worst find_worst(const struct report *report, bool unaccounted)
{
	struct worst worst = { 0 };
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		const struct overlap_row *overlap = report_row(report, &overlap_table, i);
		struct standstill_row sum = sum_of(report, i, unaccounted);
		double share = percent(sum.time_ns, overlap->span_ns);
		worst.devices += share >= STANDSTILL_NOTABLE_PERCENT;
		if (share > worst.share)
			worst = (struct worst){ sum, share, worst.devices };
	}
	return worst;
}

static const char *describe_share(struct report *report, struct worst worst)
{
	const char *text = report_text(report, "%s of %s (%s of its span",
				       duration_text(worst.sum.time_ns).text,
				       catalog_device(report->catalog, worst.sum.row.owner)->label,
				       percent_text(worst.share).text);
	if (worst.devices == 1)
		return report_text(report, "%s)", text);
	return report_text(report, "%s, the most of %s)", text,
			   counted_text(worst.devices, "GPU", "such GPUs").text);
}

void standstills_explain(struct report *report)
{
	const struct quality_row *quality = report_row(report, &quality_table, 0);
	bool lossy = quality->lost_events || quality->lost_packets || quality->uncounted_losses;
	struct worst worst = find_worst(report, true);
	for (int cause = 0; worst.devices > 0 && cause < GAP_HOST_FUNCTION; cause++)
		if (g_strcmp0(worst.sum.cause, causes[cause].label) == 0)
			report_finding(report, "unaccounted-time",
				       report_text(report, "%s is unaccounted for. %s",
						   describe_share(report, worst),
						   lossy ? "Events were lost, and their work may "
							   "have run then."
							 : causes[cause].sentence));
	worst = find_worst(report, false);
	if (worst.devices > 0)
		report_finding(
			report, "host-functions",
			report_text(report,
				    "Host functions held the stream %s, which left %s idle. Later "
				    "work in a stream waits until such a function returns: have it "
				    "only wake a thread, or give it a stream of its own.",
				    counted_text(worst.sum.count, "time", "times").text,
				    describe_share(report, worst)));
}

const struct metric standstills_metric = {
	.tables = TABLES(&standstill_table),
	.types = RECORD_BUSY | RECORD_BIT(RECORD_GAP),
	.needs = RECORD_BIT(RECORD_GAP),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = g_free,
};
