#include "analysis/live/stored.h"

#include "analysis/base/capped.h"
#include "analysis/base/error.h"
#include "analysis/base/units.h"
#include "analysis/live/device_table.h"
#include "analysis/metrics/standstills.h"

#define MOST_INTERVALS 10000000
/* How many records are held before they are summed. None is late, so the totals need no more. */
#define BATCH 4096
/* A longer gap between work outside the windows is taken for tracing having been off. */
#define LONGEST_UNKNOWN_GAP_NS 100000000

struct stored {
	const struct catalog *catalog;
	struct device_table devices; /* the catalog's devices follow its first */
	guint *next_windows;	     /* by process: the first that has had no work yet */
	int64_t *worked_until_ns;    /* by process */
	int64_t launches_without_work, longest_life_ns, gap_ns[GAP_CAUSE_COUNT];
	bool lossy;
};

static struct gpu *gpu_at(const struct stored *stored, uint32_t device)
{
	return device_table_at(&stored->devices, device + 1);
}

static bool add_devices(struct stored *stored, GError **error)
{
	for (guint i = 0; i < stored->catalog->devices->len; i++) {
		const struct device *device = catalog_device(stored->catalog, i);
		struct view_device info = { device->ordinal, NULL, device->name, device->uuid,
					    device->first_process->host };
		struct gpu *gpu = device_table_add(&stored->devices, info, 0, 0);
		if (!gpu)
			return device_table_refuse(error);
		gpu->info.label = g_strdup(device->label);
		gpu->used = true;
		view_introduce(stored->devices.view, gpu->first_ns, &gpu->info);
	}
	return true;
}

static void add_traced(const struct stored *stored, const struct process *process, struct span time)
{
	/* The trace does not say when the lost work ran. */
	struct series_item item = { time,
				    .what = stored->lossy ? RUNNING_UNKNOWN : RUNNING_TRACER };
	for (guint i = 0; span_ns(time) > 0 && i < process->devices->len; i++) {
		const struct device *device = process->devices->pdata[i];
		device_table_take(gpu_at(stored, device->index), item);
	}
}

static void add_life(struct stored *stored, const struct record *record)
{
	stored->longest_life_ns = MAX(stored->longest_life_ns, span_ns(record->time));
	const struct process *process = catalog_process(stored->catalog, record->process);
	const GArray *windows = process->coverage.windows;
	if (!process->watched)
		add_traced(stored, process, record->time);
	for (guint i = 0; windows && i < windows->len; i++) {
		struct span window = g_array_index(windows, struct span, i);
		if (i > 0 || !process->started)
			window.start_ns += BLIND_NS;
		add_traced(stored, process, window);
	}
}

/* The first work in a window ends the time at its start of which nothing is known. */
static void end_blindness(const struct stored *stored, const struct record *record)
{
	const struct process *process = catalog_process(stored->catalog, record->process);
	const GArray *windows = process->coverage.windows;
	for (guint *next = &stored->next_windows[record->process]; windows && *next < windows->len;
	     ++*next) {
		struct span window = g_array_index(windows, struct span, *next);
		if (window.start_ns > record->time.start_ns)
			return;
		add_traced(stored, process, (struct span){ record->time.start_ns, window.end_ns });
	}
}

/* Short gaps in a pause count as unknown time. Left out, the device would look always busy. */
static void add_unknown_gap(const struct stored *stored, const struct record *record)
{
	const struct process *process = catalog_process(stored->catalog, record->process);
	int64_t *until_ns = &stored->worked_until_ns[record->process];
	struct span gap = { *until_ns, record->time.start_ns };
	*until_ns = MAX(*until_ns, record->time.end_ns);
	if (span_ns(gap) > 0 && span_ns(gap) <= LONGEST_UNKNOWN_GAP_NS &&
	    spans_within_ns(process->pauses, gap) == span_ns(gap) &&
	    !process_noticed(process, NOTICE_DUTY_CYCLE))
		device_table_take(gpu_at(stored, record->device),
				  (struct series_item){ gap, .what = RUNNING_UNKNOWN });
}

static void add_work(const struct stored *stored, const struct record *record)
{
	end_blindness(stored, record);
	/* A whole trace has such work only in the last moment of a session. */
	if (stored->lossy || stored->devices.view->flawed)
		add_unknown_gap(stored, record);
	struct series_item item = series_item_of(record);
	int64_t origin_ns = stored->devices.view->origin_ns;
	if (item.time.start_ns < origin_ns)
		item.time = (struct span){ origin_ns, origin_ns };
	series_add(gpu_at(stored, record->device)->series, item);
}

static void add_gap(struct stored *stored, const struct record *gap)
{
	struct series_item item = series_item_of(gap);
	item.time.start_ns = MAX(item.time.start_ns, stored->devices.view->origin_ns);
	if (span_ns(item.time) <= 0)
		return;
	add_capped(&stored->gap_ns[gap->kind], span_ns(item.time));
	series_add(gpu_at(stored, gap->device)->series, item);
}

/* These are known only once all records have been read. */
static void write_late_notes(const struct stored *stored, int64_t time_ns)
{
	struct view *view = stored->devices.view;
	if (stored->launches_without_work > 0) {
		view->flawed = true;
		view_note(view, time_ns, "%s no work in the trace, so any figure may be too low",
			  counted_text(stored->launches_without_work, "launch has", "launches have")
				  .text);
	}
	for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
		if (percent(stored->gap_ns[cause], stored->longest_life_ns) >=
		    STANDSTILL_NOTABLE_PERCENT)
			view_note(view, time_ns, "%s is unaccounted for; the likely cause: %s",
				  duration_text(stored->gap_ns[cause]).text,
				  gap_cause_label(cause));
}

static void write_until(struct stored *stored, int64_t time_ns)
{
	device_table_reset(&stored->devices, time_ns);
	device_table_write(&stored->devices, 0);
}

static void write_flaws(struct view *view, const struct process *process)
{
	for (guint i = 0; i < process->notices->len; i++) {
		struct notice notice = g_array_index(process->notices, struct notice, i);
		if (!notice_is_flaw(notice.kind))
			continue;
		view->flawed = true;
		view_note(view, view->origin_ns, "%s: %s", process->label, notice.text);
	}
	if (process->ending == ENDING_SIGNAL || process->starts > 1 ||
	    (process->started && !process->ended)) {
		view->flawed = true;
		view_note(view, view->origin_ns,
			  "%s crashed, called exec() or has no end, so some of its work may be "
			  "missing",
			  process->label);
	}
}

static bool write_rows(struct stored *stored, struct ordering *ordering, GError **error)
{
	const struct losses *losses = &stored->catalog->losses;
	int64_t lost_events = losses->discarded_events;
	add_capped(&lost_events, losses->dropped_records);
	stored->lossy = lost_events || losses->discarded_packets || losses->uncounted_gaps;
	struct view *view = stored->devices.view;
	if (stored->lossy)
		view_note(view, view->origin_ns,
			  "events were lost, so any figure may be too low and no time counts as "
			  "idle");
	for (guint i = 0; i < stored->catalog->processes->len; i++)
		write_flaws(view, catalog_process(stored->catalog, i));

	g_autoptr(GError) cause = NULL;
	size_t taken = 0;
	for (const struct record *record;
	     !ferror(view->file) && (record = ordering_next(ordering, &cause));) {
		if (record->type == RECORD_PROCESS)
			add_life(stored, record);
		else if (record_is(record, RECORD_BUSY))
			add_work(stored, record);
		else if (record_is_unaccounted(record))
			add_gap(stored, record);
		stored->launches_without_work += record->type == RECORD_MISSING;
		if (++taken % BATCH == 0)
			write_until(stored, record->time.start_ns);
	}
	if (cause) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	write_late_notes(stored, view->origin_ns);
	device_table_finish(&stored->devices, view->origin_ns, lost_events);
	return true;
}

static bool check_length(const struct catalog *catalog, int64_t interval_ns, GError **error)
{
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		if (process->life.end_ns <= process->life.start_ns)
			continue;
		int64_t traced_ns =
			span_ns(process->life) - spans_within_ns(process->pauses, process->life);
		if (traced_ns / interval_ns > MOST_INTERVALS)
			return FAIL(error,
				    "the trace covers %s, which is over %s intervals; give a "
				    "longer interval",
				    duration_text(traced_ns).text, count_text(MOST_INTERVALS).text);
	}
	return true;
}

bool stored_write(struct view *view, struct ordering *ordering, GError **error)
{
	if (!check_length(ordering_catalog(ordering), view->interval_ns, error))
		return false;
	struct stored stored = { ordering_catalog(ordering) };
	stored.next_windows = g_new0(guint, stored.catalog->processes->len);
	stored.worked_until_ns = g_new0(int64_t, stored.catalog->processes->len);
	view->origin_ns = stored.catalog->first_activity_ns;
	device_table_open(&stored.devices, view, view->origin_ns, BATCH);
	bool written = add_devices(&stored, error) && write_rows(&stored, ordering, error);
	device_table_close(&stored.devices);
	g_free(stored.next_windows);
	g_free(stored.worked_until_ns);
	return written;
}
