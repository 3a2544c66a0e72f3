/* How long GPU work took to start after its call. */
#include "analysis/metrics/distribution.h"
#include "analysis/metrics/metric.h"

struct delay_row {
	struct row row;
	int64_t count, median_ns, p99_ns, max_ns, idle_count, idle_median_ns;
};

#define DELAY(...) COLUMN(delay_row, __VA_ARGS__)
static const struct table_def delay_table = {
	.key = "launch_delay",
	.title = "Launch delay",
	.meaning = "From the start of a call to the start of its kernel, copy or memset. That "
		   "includes waiting behind earlier work.",
	.owner = OWNER_DEVICE,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct delay_row),
	.columns = COLUMNS(DELAY(count, UNIT_COUNT, "count",
				 "Timed operations that start at or after their call"),
			   DELAY(median_ns, UNIT_NS, "median", "Median delay"),
			   DELAY(p99_ns, UNIT_NS, "p99", "99th percentile of the delays"),
			   DELAY(max_ns, UNIT_NS, "max", "The longest delay"),
			   DELAY(idle_count, UNIT_COUNT, "on idle GPU",
				 "Those for which the device was idle from the call until they "
				 "started"),
			   DELAY(idle_median_ns, UNIT_NS, "their median",
				 "Their median delay: the bare cost of a launch")),
};

struct delays {
	struct distribution all, idle;
	int64_t busy_until_ns;
	/* Of the work that started before the latest start, so that ties have no order. */
	int64_t latest_start_ns, earlier_until_ns;
};

static void delays_clear(void *data)
{
	struct delays *delays = data;
	distribution_clear(&delays->all);
	distribution_clear(&delays->idle);
}

static void *create(const struct report *report)
{
	GArray *devices = g_array_new(false, true, sizeof(struct delays));
	g_array_set_clear_func(devices, delays_clear);
	return g_array_set_size(devices, report->catalog->devices->len);
}

static void destroy(void *state)
{
	g_array_unref(state);
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct delays *delays = &g_array_index((GArray *)state, struct delays, record->device);
	if (record->untimed || record_is_pulled(record))
		return;
	if (record->time.start_ns > delays->latest_start_ns) {
		delays->latest_start_ns = record->time.start_ns;
		delays->earlier_until_ns = delays->busy_until_ns;
	}
	delays->busy_until_ns = MAX(delays->busy_until_ns, record->time.end_ns);
	int64_t delay_ns = record->time.start_ns - record->call.start_ns;
	if (!sample->counted || !record->has_call || record_is_prefetch(record) || delay_ns < 0)
		return;
	distribution_add(&delays->all, delay_ns);
	if (delays->earlier_until_ns <= record->call.start_ns)
		distribution_add(&delays->idle, delay_ns);
}

static void finish(void *state, struct report *report)
{
	GArray *devices = state;
	for (guint i = 0; i < devices->len; i++) {
		const struct delays *delays = &g_array_index(devices, struct delays, i);
		struct delay_row row = { { i },
					 delays->all.count,
					 distribution_percentile(&delays->all, 50),
					 distribution_percentile(&delays->all, 99),
					 distribution_percentile(&delays->all, 100),
					 delays->idle.count,
					 distribution_percentile(&delays->idle, 50) };
		if (row.count > 0)
			report_add_row(report, &delay_table, &row);
	}
}

const struct metric launches_metric = {
	.tables = TABLES(&delay_table),
	.types = RECORD_BUSY,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
