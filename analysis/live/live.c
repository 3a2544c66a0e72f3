#include "analysis/live/live.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/base/pair_table.h"
#include "analysis/base/units.h"
#include "analysis/live/live_process.h"
#include "analysis/order/intake.h"

#define NS_PER_MS INT64_C(1000000)
#define TICK_NS (20 * NS_PER_MS)
/* From the time at which a process starts to trace until it has said so. */
#define MARGIN_NS (20 * NS_PER_MS)
/* An interval that is not known this long after its end reads "pending". */
#define PATIENCE_NS (700 * NS_PER_MS)
#define LOSS_NOTE_PERIOD_NS (1000 * NS_PER_MS)
#define FORGET_NS (3600000 * NS_PER_MS)
/* An array may be half empty, and sorting takes a copy. */
#define BYTES_PER_HELD_ITEM (4 * sizeof(struct series_item))
/* For its total, each device also keeps its latest items: the limit on held ones, over this. */
#define RECENT_DIVISOR 3
#define MAX_CLASSIFIED 100000

struct live {
	struct view *view; /* weak */
	size_t most_held;
	struct device_table devices;			 /* open once there is a time */
	GHashTable *processes;				 /* process id -> struct live_process * */
	GHashTable *comm_kernels;			 /* the ids of their names */
	GHashTable *classified;				 /* the ids of recent names of any kind */
	const struct communication_globs *communication; /* weak */
	int64_t now_ns, ticked_ns;
	int64_t lost_events, lost_unsaid, loss_said_ns, loss_until_ns;
	bool loss_unsaid, loss_uncounted;
};

struct live *live_new(struct view *view, size_t memory_bytes,
		      const struct communication_globs *communication)
{
	struct live *live = g_new0(struct live, 1);
	live->view = view;
	live->most_held = memory_bytes / BYTES_PER_HELD_ITEM;
	live->processes = pair_table_new(live_process_free);
	live->comm_kernels = pair_table_new(NULL);
	live->classified = pair_table_new(NULL);
	live->communication = communication;
	view->time_of_day = true;
	return live;
}

void live_free(struct live *live)
{
	g_hash_table_unref(live->processes);
	g_hash_table_unref(live->comm_kernels);
	g_hash_table_unref(live->classified);
	device_table_close(&live->devices);
	g_free(live);
}

static void say_losses(struct live *live)
{
	if (!live->loss_unsaid)
		return;
	view_note(live->view, live->now_ns, "%s lost, so the figures around this time are too low",
		  live->loss_uncounted
			  ? "an unknown number of events was"
			  : counted_text(live->lost_unsaid, "event was", "events were").text);
	live->loss_unsaid = live->loss_uncounted = false;
	live->lost_unsaid = 0;
	live->loss_said_ns = live->now_ns;
}

static void count_loss(struct live *live, int64_t count)
{
	add_capped(&live->lost_events, count);
	add_capped(&live->lost_unsaid, count);
	live->loss_unsaid = true;
	live->loss_uncounted |= count == 0;
}

/* Bounds memory when one process's watermark is late and the records of others pile up. */
static void give_up_waiting(struct live *live, int64_t until_ns)
{
	size_t held = 0;
	for (guint i = 0; i < live->devices.gpus->len; i++) {
		const struct gpu *gpu = device_table_at(&live->devices, i);
		held += gpu->known_ns < until_ns ? series_held(gpu->series) : 0;
	}
	if (held <= live->most_held)
		return;
	view_note(live->view, live->now_ns,
		  "too many records wait for pending ones, whose intervals are left incomplete");
	for (guint i = 1; i < live->devices.gpus->len; i++) {
		struct gpu *gpu = device_table_at(&live->devices, i);
		struct series_item incomplete = { { gpu->known_ns, until_ns },
						  .what = RUNNING_UNKNOWN };
		if (span_ns(incomplete.time) <= 0)
			continue;
		series_add(gpu->series, incomplete);
		gpu->known_ns = until_ns;
	}
	device_table_write(&live->devices, 0);
}

/* True if it is to be forgotten. */
static gboolean tick_process(void *id, void *value, void *data)
{
	(void)id;
	struct live_process *process = value;
	const struct live *live = data;
	live_process_tick(process, live->now_ns);
	return process->state != PROCESS_TRACING && live->now_ns - process->alive_ns > FORGET_NS;
}

static void tick(struct live *live)
{
	live->ticked_ns = live->now_ns;
	g_hash_table_foreach_remove(live->processes, tick_process, live);
	device_table_reset(&live->devices, live->now_ns - MARGIN_NS);
	void *id;
	struct live_process *process;
	FOR_EACH_ENTRY(live->processes, id, process)
		live_process_hold(process);
	device_table_write(&live->devices, live->now_ns - PATIENCE_NS);
	give_up_waiting(live, live->now_ns - PATIENCE_NS);
	if (live->now_ns - live->loss_said_ns >= LOSS_NOTE_PERIOD_NS)
		say_losses(live);
}

void live_advance(struct live *live, int64_t now_ns)
{
	live->now_ns = CLAMP(now_ns, live->now_ns, TIME_LIMIT_NS - 1);
	if (!live->devices.gpus) {
		live->view->origin_ns = live->now_ns - live->now_ns % live->view->interval_ns;
		device_table_open(&live->devices, live->view, live->now_ns,
				  live->most_held / RECENT_DIVISOR);
	}
	if (live->now_ns - live->ticked_ns >= TICK_NS)
		tick(live);
}

static void take_name(struct live *live, const struct event *event)
{
	if (g_hash_table_size(live->classified) == MAX_CLASSIFIED)
		g_hash_table_remove_all(live->classified);
	/* Each name comes every second, and demangling is slow. */
	if (!event->name || !g_hash_table_add(live->classified, (void *)event->name_id))
		return;
	g_autofree char *name = live_kernel_name(event->name);
	if (kernel_communicates(name, live->communication))
		g_hash_table_add(live->comm_kernels, (void *)event->name_id);
}

bool live_add(struct live *live, const struct event *event, GError **error)
{
	if (event->type == EVENT_NAME)
		take_name(live, event);
	if (event->type == EVENT_LOST)
		count_loss(live, capped(event->count));
	if (!live_process_wants(event))
		return true;
	struct live_process *process = g_hash_table_lookup(live->processes, (void *)event->process);
	if (!process) {
		process = live_process_new(&live->devices, live->comm_kernels, live->now_ns);
		live_process_mark_incomplete(process, live->loss_until_ns);
		g_hash_table_insert(live->processes, (void *)event->process, process);
	}
	live_process_take(process, event, live->now_ns);
	return !process->too_many_gpus || device_table_refuse(error);
}

void live_lose(struct live *live, int64_t count, int64_t until_ns)
{
	count_loss(live, count);
	live->loss_until_ns = MAX(live->loss_until_ns, MAX(until_ns, live->now_ns));
	void *id;
	struct live_process *process;
	FOR_EACH_ENTRY(live->processes, id, process)
		live_process_mark_incomplete(process, live->loss_until_ns);
}

void live_finish(struct live *live)
{
	if (!live->devices.gpus)
		live_advance(live, g_get_real_time() * 1000);
	tick(live);
	void *id;
	struct live_process *process;
	FOR_EACH_ENTRY(live->processes, id, process)
		live_process_finish(process);
	say_losses(live);
	device_table_finish(&live->devices, live->now_ns, live->lost_events);
}
