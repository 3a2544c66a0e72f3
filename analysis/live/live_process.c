#include "analysis/live/live_process.h"

#include <inttypes.h>

#include "analysis/base/capped.h"
#include "analysis/base/pair_table.h"
#include "analysis/base/printable.h"
#include "analysis/base/units.h"
#include "analysis/order/classify.h"
#include "analysis/order/intake.h"

#define NS_PER_MS INT64_C(1000000)
#define FLUSH_PERIOD_NS (100 * NS_PER_MS)
/* A process writes a watermark at each flush. One that is this long silent has stopped. */
#define SILENCE_NS (3000 * NS_PER_MS)
/* A watermark speaks only of work that has ended. Short work may run across it. */
#define STRADDLE_NS (100 * NS_PER_MS)
/* Definitions are repeated every second. */
#define DEFINITIONS_NS (2000 * NS_PER_MS)
/* A watermark further behind than this is held back, and not merely on its way. */
#define HELD_NS (500 * NS_PER_MS)
/* Work that ends this long after it was delivered is on another clock. */
#define MAX_EARLY_NS (1000 * NS_PER_MS)
#define MAX_NOTICES 32
#define NAME_WIDTH 100

struct live_process *live_process_new(struct device_table *devices, GHashTable *comm_kernels,
				      int64_t now_ns)
{
	struct live_process *process = g_new(struct live_process, 1);
	*process = (struct live_process){
		devices,
		comm_kernels,
		.gpus = g_hash_table_new(NULL, NULL),
		.notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.alive_ns = now_ns,
		.first_work_ns = INT64_MAX,
		.early_items = g_array_new(false, false, sizeof(struct series_item)),
	};
	return process;
}

void live_process_free(void *data)
{
	struct live_process *process = data;
	g_free(process->program);
	g_free(process->host);
	g_hash_table_unref(process->gpus);
	g_hash_table_unref(process->notices);
	g_clear_pointer(&process->early_items, g_array_unref);
	g_free(process);
}

static void say(const struct live_process *process, int64_t time_ns, const char *what)
{
	view_note(process->devices->view, time_ns, "%s (pid %" PRIu64 "): %s",
		  process->program ? process->program : "a process", process->pid, what);
}

/* NULL if there are too many. */
static struct gpu *get_or_add_gpu(struct live_process *process, struct view_device info,
				  int64_t now_ns)
{
	struct gpu *gpu = g_hash_table_lookup(process->gpus, GUINT_TO_POINTER(info.ordinal));
	if (gpu)
		return gpu;
	int64_t since_ns = process->early_items ? process->early_since_ns : process->watermark_ns;
	info.host = process->host;
	gpu = device_table_find(process->devices, info.uuid, info.host);
	if (!gpu)
		gpu = device_table_add(process->devices, info, process->pid,
				       process->state == PROCESS_TRACING ? since_ns : now_ns);
	if (gpu)
		g_hash_table_insert(process->gpus, GUINT_TO_POINTER(info.ordinal), gpu);
	process->too_many_gpus |= !gpu;
	return gpu;
}

static struct gpu *gpu_of(struct live_process *process, const struct series_item *work)
{
	return get_or_add_gpu(process, (struct view_device){ work->ordinal }, process->alive_ns);
}

static void forward(struct live_process *process, struct series_item item)
{
	if (process->early_items) {
		g_array_append_val(process->early_items, item);
		return;
	}
	struct gpu *gpu;
	if (item.count == 0) {
		void *ordinal;
		FOR_EACH_ENTRY(process->gpus, ordinal, gpu)
			device_table_take(gpu, item);
	} else if ((gpu = gpu_of(process, &item))) {
		if (item.what == CLASS_COMPUTE &&
		    g_hash_table_contains(process->comm_kernels, (void *)item.name_id))
			item.what = CLASS_COMM;
		gpu->used = true;
		device_table_take(gpu, item);
	}
}

static void forward_early_items(struct live_process *process)
{
	if (!process->early_items)
		return;
	const struct series_item *items =
		(const struct series_item *)(void *)process->early_items->data;
	for (guint i = 0; i < process->early_items->len; i++)
		if (items[i].count)
			gpu_of(process, &items[i]);
	g_autoptr(GArray) early_items = g_steal_pointer(&process->early_items);
	for (guint i = 0; i < early_items->len; i++)
		forward(process, items[i]);
}

static void forward_time(struct live_process *process, uint8_t what, int64_t until_ns)
{
	if (until_ns > process->watermark_ns)
		forward(process,
			(struct series_item){ { process->watermark_ns, until_ns }, .what = what });
}

void live_process_mark_incomplete(struct live_process *process, int64_t until_ns)
{
	process->incomplete_until_ns = MAX(process->incomplete_until_ns, until_ns);
}

static void start_tracing(struct live_process *process, int64_t since_ns)
{
	if (!process->early_since_ns)
		process->early_since_ns = since_ns;
	process->state = PROCESS_TRACING;
	process->watermark_ns = MAX(process->watermark_ns, since_ns);
	process->ended_ns = 0;
}

static void go_blind(struct live_process *process, int64_t since_ns)
{
	process->blind_until_ns = since_ns + BLIND_NS;
}

static void note_alive(struct live_process *process, int64_t now_ns)
{
	if (process->state == PROCESS_NEW)
		go_blind(process, now_ns);
	if (process->state == PROCESS_NEW || process->state == PROCESS_OFF)
		start_tracing(process, now_ns - FLUSH_PERIOD_NS);
	process->state = PROCESS_TRACING;
	process->alive_ns = now_ns;
}

static void take_start(struct live_process *process, int64_t now_ns)
{
	/* It called exec(), and what it still held is gone. */
	if (process->state == PROCESS_TRACING && process->has_watermark)
		forward_time(process, RUNNING_UNKNOWN, now_ns);
	start_tracing(process, now_ns);
	process->alive_ns = now_ns;
	process->has_watermark = false;
}

/* How many records of the event's batch have come. */
static uint64_t *batch_count(struct live_process *process, const struct event *event)
{
	if (event->batch != process->batch)
		process->batch_records = 0;
	process->batch = event->batch;
	return &process->batch_records;
}

static void take_work(struct live_process *process, const struct event *event, int64_t now_ns)
{
	struct record record;
	struct event unnamed = *event;
	/* Taking a kernel as such would store its name. */
	unnamed.type = event->type == EVENT_KERNEL ? EVENT_MEMSET : event->type;
	intake(&unnamed, NULL, &record);
	if (event->type == EVENT_KERNEL)
		record.type = RECORD_KERNEL;
	classify_record(&record, (struct name_class){ 0 });
	note_alive(process, now_ns);
	process->has_work = true;
	if (event->type != EVENT_MIGRATION)
		++*batch_count(process, event);
	struct series_item item = series_item_of(&record);
	item.ordinal = (uint16_t)record.ordinal;
	if (record.type == RECORD_KERNEL)
		item.name_id = event->name_id;
	if (record.untimed || item.time.start_ns < 0 || item.time.end_ns > now_ns + MAX_EARLY_NS) {
		live_process_mark_incomplete(process, now_ns);
		item.time = (struct span){ now_ns, now_ns };
	}
	process->first_work_ns = MIN(process->first_work_ns, item.time.start_ns);
	forward(process, item);
}

/* A time that an event tells, which cannot lie after its delivery. */
static int64_t time_of(const struct event *event, uint64_t raw_ns, int64_t now_ns)
{
	struct span time = { capped(raw_ns), capped(raw_ns) };
	return raw_ns && span_shift(&time, event->clock_offset_ns, 0) ? MIN(time.start_ns, now_ns)
								      : 0;
}

static void stop_tracing(struct live_process *process, int64_t time_ns)
{
	if (process->state == PROCESS_TRACING)
		forward_time(process, RUNNING_UNKNOWN, time_ns);
	forward_early_items(process);
	process->state = PROCESS_OFF;
}

/* After a crash its last records come later than its end, if at all. */
static void await_last_records(struct live_process *process)
{
	if (process->ended_ns && process->watermark_ns >= process->ended_ns)
		stop_tracing(process, process->ended_ns);
}

static void take_watermark(struct live_process *process, const struct event *event, int64_t now_ns)
{
	int64_t time_ns = time_of(event, event->start_ns, now_ns);
	int64_t since_ns = time_of(event, event->since_ns, now_ns);
	bool paused = process->state == PROCESS_OFF || since_ns > process->watermark_ns;
	note_alive(process, now_ns);
	if (paused && process->has_watermark)
		go_blind(process, MAX(since_ns, process->watermark_ns));
	/* The others were discarded, or were written before the view began. */
	if (*batch_count(process, event) < event->count)
		live_process_mark_incomplete(process, now_ns);
	forward_time(process, RUNNING_UNKNOWN, MIN(time_ns, process->incomplete_until_ns));
	process->watermark_ns = MAX(process->watermark_ns, since_ns);
	process->blind_until_ns = MIN(process->blind_until_ns, process->first_work_ns);
	process->watermark_ns = MAX(process->watermark_ns, MIN(process->blind_until_ns, time_ns));
	forward_time(process, RUNNING_TRACER, time_ns);

	process->watermark_ns = MAX(process->watermark_ns, time_ns);
	process->has_watermark = true;
	process->first_work_ns = INT64_MAX;
	if (g_hash_table_size(process->gpus) > 0)
		forward_early_items(process);
	await_last_records(process);
}

static void take_end(struct live_process *process, const struct event *event, int64_t now_ns)
{
	if (event->kind == ENDING_SIGNAL) {
		g_autofree char *text =
			g_strdup_printf("died of signal %u", (unsigned)(uint8_t)event->code);
		say(process, now_ns, text);
	}
	if (event->kind == ENDING_EXIT) {
		stop_tracing(process, 0);
		return;
	}
	process->ended_ns = time_of(event, event->start_ns, now_ns);
	await_last_records(process);
}

static void take_unfinished(struct live_process *process, const struct event *event, int64_t now_ns)
{
	if (event->correlation <= process->unfinished_said)
		return;
	process->unfinished_said = event->correlation;
	g_autofree char *name = live_kernel_name(event->name);
	g_autofree char *brief = printable(name, NAME_WIDTH);
	g_autofree char *text = g_strconcat("records wait behind the kernel ", brief, NULL);
	say(process, now_ns, text);
}

static void take_notice(struct live_process *process, const struct event *event, int64_t now_ns)
{
	g_autofree char *text = live_text(event->name);
	if (event->kind == NOTICE_NO_GPU)
		process->state = PROCESS_OFF;
	process->devices->view->flawed |= notice_is_flaw(event->kind);
	process->has_duty_cycle |= event->kind == NOTICE_DUTY_CYCLE;
	if (text && notice_is_flaw(event->kind) &&
	    g_hash_table_size(process->notices) < MAX_NOTICES &&
	    g_hash_table_add(process->notices, g_strdup(text)))
		say(process, now_ns, text);
}

static void take_definition(struct live_process *process, const struct event *event)
{
	if (process->defined)
		return;
	process->defined = true;
	process->pid = event->pid;
	process->program = live_text(event->program);
	process->host = live_text(event->host);
}

bool live_process_wants(const struct event *event)
{
	switch (event->type) {
	case EVENT_PROCESS:
	case EVENT_DEVICE:
	case EVENT_PROCESS_START:
	case EVENT_PROCESS_END:
	case EVENT_WATERMARK:
	case EVENT_UNFINISHED:
	case EVENT_LOST:
	case EVENT_NOTICE:
	case EVENT_KERNEL:
	case EVENT_COPY:
	case EVENT_MEMSET:
		return true;
	default:
		return event->type == EVENT_MIGRATION && event->kind == MIGRATION_PREFETCH;
	}
}

void live_process_take(struct live_process *process, const struct event *event, int64_t now_ns)
{
	switch (event->type) {
	case EVENT_PROCESS:
		take_definition(process, event);
		break;
	case EVENT_DEVICE:
		/* Without its host it could not be told from others. It will be defined again. */
		if (process->defined)
			get_or_add_gpu(process,
				       (struct view_device){ (uint16_t)event->device, NULL,
							     event->name, event->uuid },
				       now_ns);
		break;
	case EVENT_PROCESS_START:
		take_start(process, now_ns);
		break;
	case EVENT_PROCESS_END:
		take_end(process, event, now_ns);
		break;
	case EVENT_WATERMARK:
		take_watermark(process, event, now_ns);
		break;
	case EVENT_UNFINISHED:
		take_unfinished(process, event, now_ns);
		break;
	case EVENT_LOST:
		live_process_mark_incomplete(process, now_ns);
		break;
	case EVENT_NOTICE:
		take_notice(process, event, now_ns);
		break;
	default:
		take_work(process, event, now_ns);
	}
}

void live_process_tick(struct live_process *process, int64_t now_ns)
{
	if (process->early_items && process->early_items->len &&
	    now_ns - process->early_since_ns > DEFINITIONS_NS)
		forward_early_items(process);
	if (process->state != PROCESS_TRACING)
		return;
	int64_t silent_ns = now_ns - process->alive_ns;
	/* Nothing tells that a window of its duty cycle has closed. */
	if ((process->ended_ns || process->has_duty_cycle) && silent_ns > HELD_NS) {
		stop_tracing(process, process->ended_ns);
	} else if (silent_ns >= SILENCE_NS) {
		/* The driver may take longer than that to start, and until then there is no work.
		 */
		if (process->has_watermark) {
			forward_time(process, RUNNING_UNKNOWN, process->alive_ns + FLUSH_PERIOD_NS);
			say(process, process->alive_ns,
			    "no longer reports. It was killed or suspended, or tracing stopped");
		}
		process->state = PROCESS_SILENT;
	}
}

static void hold(const struct live_process *process, struct gpu *gpu)
{
	int64_t since_ns = process->early_items ? process->early_since_ns : process->watermark_ns;
	gpu->known_ns = MIN(gpu->known_ns, since_ns - STRADDLE_NS);
}

void live_process_hold(const struct live_process *process)
{
	if (process->state != PROCESS_TRACING)
		return;
	void *ordinal;
	struct gpu *gpu;
	FOR_EACH_ENTRY(process->gpus, ordinal, gpu) {
		hold(process, gpu);
		gpu->awaited |= !process->has_work;
	}
	for (guint i = 0; process->early_items && i < process->devices->gpus->len; i++)
		hold(process, device_table_at(process->devices, i));
}

void live_process_finish(struct live_process *process)
{
	int64_t held_ns = process->alive_ns - process->watermark_ns;
	bool held = process->state == PROCESS_TRACING && held_ns > HELD_NS;
	if (held) {
		g_autofree char *text = g_strdup_printf(
			"CUPTI still held the records of its last %s", duration_text(held_ns).text);
		say(process, process->watermark_ns, text);
	}
	stop_tracing(process, MAX(held ? process->alive_ns : 0, process->ended_ns));
}
