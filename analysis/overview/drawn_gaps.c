#include "analysis/overview/drawn_gaps.h"

struct drawn_gaps {
	void *metric_state;
	struct gap_listener listener;
	GArray *kept; /* struct drawn_gap */
	/* By device: the time that is unaccounted for, since its latest work began. */
	struct interval_union *unaccounted;
	struct longest *longest; /* weak */
};

static void drop_shortest(struct drawn_gaps *gaps)
{
	int64_t *least_ns = &gaps->listener.least_ns;
	*least_ns = *least_ns < INT64_MAX / 2 ? MAX(*least_ns + *least_ns / 2, 125) : INT64_MAX;
	struct drawn_gap *all = (struct drawn_gap *)gaps->kept->data;
	guint count = 0;
	for (guint i = 0; i < gaps->kept->len; i++)
		if (span_ns(all[i].time) >= *least_ns)
			all[count++] = all[i];
	g_array_set_size(gaps->kept, count);
}

static void keep(void *data, const struct gap_row *row)
{
	struct drawn_gaps *gaps = data;
	struct drawn_gap gap = {
		.time = { row->start_ns, row->start_ns + row->duration_ns },
		.host = row->host,
		.range = row->range,
		.unaccounted_ns = MIN(gaps->unaccounted[row->row.owner].total_ns, row->duration_ns),
		.device = row->row.owner,
		.host_percent = (int)row->host_percent,
	};
	g_array_append_val(gaps->kept, gap);
	while (gaps->kept->len > MAX_DRAWN_GAPS && gaps->listener.least_ns < INT64_MAX)
		drop_shortest(gaps);
}

static void keep_most(void *data, uint32_t device, const char *cause, struct span gap)
{
	longest_set_gap(((struct drawn_gaps *)data)->longest, device, cause, gap);
}

struct drawn_gaps *drawn_gaps_new(const struct report *report, struct longest *longest)
{
	struct drawn_gaps *gaps = g_new(struct drawn_gaps, 1);
	*gaps = (struct drawn_gaps){ gaps_metric.create(report),
				     { keep, gaps, 0, keep_most },
				     g_array_new(false, false, sizeof(struct drawn_gap)),
				     g_new0(struct interval_union, report->catalog->devices->len),
				     longest };
	gaps_listen(gaps->metric_state, &gaps->listener);
	return gaps;
}

void drawn_gaps_free(struct drawn_gaps *gaps)
{
	gaps_metric.destroy(gaps->metric_state);
	g_array_unref(gaps->kept);
	g_free(gaps->unaccounted);
	g_free(gaps);
}

void drawn_gaps_add(struct drawn_gaps *gaps, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (record_is(record, gaps_metric.types))
		gaps_metric.add(gaps->metric_state, sample);
	if (record_is_unaccounted(record))
		union_add(&gaps->unaccounted[record->device], sample->time);
	else if (record_is(record, RECORD_BUSY) && !record->untimed)
		gaps->unaccounted[record->device] = (struct interval_union){ 0 };
}

void drawn_gaps_copy(const struct drawn_gaps *gaps, uint32_t device, GArray *into)
{
	for (guint i = 0; i < gaps->kept->len; i++)
		if (g_array_index(gaps->kept, struct drawn_gap, i).device == device)
			g_array_append_val(into, g_array_index(gaps->kept, struct drawn_gap, i));
}
