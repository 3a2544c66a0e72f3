#include "analysis/live/member.h"

#include <inttypes.h>

#include "analysis/capped.h"
#include "analysis/metrics/metric.h"
#include "analysis/order/intake.h"
#include "analysis/render/printable.h"
#include "analysis/units.h"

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

struct member *member_new(struct board *board, GHashTable *comm_kernels, int64_t now_ns)
{
	struct member *member = g_new(struct member, 1);
	*member = (struct member){
		board,
		comm_kernels,
		.gpus = g_hash_table_new(NULL, NULL),
		.notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.heard_ns = now_ns,
		.first_work_ns = INT64_MAX,
		.inbox = g_array_new(false, false, sizeof(struct piece)),
	};
	return member;
}

void member_free(void *data)
{
	struct member *member = data;
	g_free(member->program);
	g_free(member->host);
	g_hash_table_unref(member->gpus);
	g_hash_table_unref(member->notices);
	g_clear_pointer(&member->inbox, g_array_unref);
	g_free(member);
}

static void say(const struct member *member, int64_t time_ns, const char *what)
{
	view_note(member->board->view, time_ns, "%s (pid %" PRIu64 "): %s",
		  member->program ? member->program : "a process", member->pid, what);
}

/* NULL if there are too many. */
static struct gpu *meet_gpu(struct member *member, struct view_device info, int64_t now_ns)
{
	struct gpu *gpu = g_hash_table_lookup(member->gpus, GUINT_TO_POINTER(info.ordinal));
	if (gpu)
		return gpu;
	int64_t since_ns = member->inbox ? member->inbox_since_ns : member->watermark_ns;
	info.host = member->host;
	gpu = board_find(member->board, info.uuid, info.host);
	if (!gpu)
		gpu = board_add(member->board, info, member->pid,
				member->state == MEMBER_TRACING ? since_ns : now_ns);
	if (gpu)
		g_hash_table_insert(member->gpus, GUINT_TO_POINTER(info.ordinal), gpu);
	member->too_many_gpus |= !gpu;
	return gpu;
}

static struct gpu *gpu_of(struct member *member, const struct piece *work)
{
	return meet_gpu(member, (struct view_device){ work->ordinal }, member->heard_ns);
}

static void pass_on(struct member *member, struct piece piece)
{
	if (member->inbox) {
		g_array_append_val(member->inbox, piece);
		return;
	}
	struct gpu *gpu;
	if (piece.count == 0) {
		void *ordinal;
		FOR_EACH_ENTRY(member->gpus, ordinal, gpu)
			board_take(gpu, piece);
	} else if ((gpu = gpu_of(member, &piece))) {
		if (piece.kind == PIECE_COMPUTE &&
		    g_hash_table_contains(member->comm_kernels, (void *)piece.name_id))
			piece.kind = PIECE_COMM;
		gpu->used = true;
		board_take(gpu, piece);
	}
}

static void empty_inbox(struct member *member)
{
	if (!member->inbox)
		return;
	const struct piece *pieces = (const struct piece *)(void *)member->inbox->data;
	for (guint i = 0; i < member->inbox->len; i++)
		if (pieces[i].count)
			gpu_of(member, &pieces[i]);
	g_autoptr(GArray) inbox = g_steal_pointer(&member->inbox);
	for (guint i = 0; i < inbox->len; i++)
		pass_on(member, pieces[i]);
}

static void pass_on_time(struct member *member, uint8_t kind, int64_t until_ns)
{
	if (until_ns > member->watermark_ns)
		pass_on(member, (struct piece){ { member->watermark_ns, until_ns }, .kind = kind });
}

void member_doubt(struct member *member, int64_t until_ns)
{
	member->doubt_until_ns = MAX(member->doubt_until_ns, until_ns);
}

static void start_tracing(struct member *member, int64_t since_ns)
{
	if (!member->inbox_since_ns)
		member->inbox_since_ns = since_ns;
	member->state = MEMBER_TRACING;
	member->watermark_ns = MAX(member->watermark_ns, since_ns);
	member->ended_ns = 0;
}

static void go_blind(struct member *member, int64_t since_ns)
{
	member->blind_until_ns = since_ns + BLIND_NS;
}

static void hear(struct member *member, int64_t now_ns)
{
	if (member->state == MEMBER_NEW)
		go_blind(member, now_ns);
	if (member->state == MEMBER_NEW || member->state == MEMBER_OFF)
		start_tracing(member, now_ns - FLUSH_PERIOD_NS);
	member->state = MEMBER_TRACING;
	member->heard_ns = now_ns;
}

static void take_start(struct member *member, int64_t now_ns)
{
	/* It called exec(), and what it still held is gone. */
	if (member->state == MEMBER_TRACING && member->has_watermark)
		pass_on_time(member, PIECE_DOUBT, now_ns);
	start_tracing(member, now_ns);
	member->heard_ns = now_ns;
	member->has_watermark = false;
}

/* How many records of the event's batch have come. */
static uint64_t *batch_count(struct member *member, const struct event *event)
{
	if (event->batch != member->batch)
		member->batch_records = 0;
	member->batch = event->batch;
	return &member->batch_records;
}

static void take_work(struct member *member, const struct event *event, int64_t now_ns)
{
	struct record record;
	struct event unnamed = *event;
	/* Taking a kernel as such would store its name. */
	unnamed.type = event->type == EVENT_KERNEL ? EVENT_MEMSET : event->type;
	intake(&unnamed, NULL, &record);
	if (event->type == EVENT_KERNEL)
		record.type = RECORD_KERNEL;
	hear(member, now_ns);
	member->has_work = true;
	if (event->type != EVENT_MIGRATION)
		++*batch_count(member, event);
	struct piece piece = piece_of(&record);
	piece.ordinal = (uint16_t)record.ordinal;
	if (record.type == RECORD_KERNEL)
		piece.name_id = event->name_id;
	if (record.untimed || piece.time.start_ns < 0 ||
	    piece.time.end_ns > now_ns + MAX_EARLY_NS) {
		member_doubt(member, now_ns);
		piece.time = (struct span){ now_ns, now_ns };
	}
	member->first_work_ns = MIN(member->first_work_ns, piece.time.start_ns);
	pass_on(member, piece);
}

/* A time that an event tells, which cannot lie after its delivery. */
static int64_t time_of(const struct event *event, uint64_t raw_ns, int64_t now_ns)
{
	struct span time = { capped(raw_ns), capped(raw_ns) };
	return raw_ns && span_shift(&time, event->clock_offset_ns, 0) ? MIN(time.start_ns, now_ns)
								      : 0;
}

static void stop_tracing(struct member *member, int64_t time_ns)
{
	if (member->state == MEMBER_TRACING)
		pass_on_time(member, PIECE_DOUBT, time_ns);
	empty_inbox(member);
	member->state = MEMBER_OFF;
}

/* After a crash its last records come later than its end, if at all. */
static void await_last_records(struct member *member)
{
	if (member->ended_ns && member->watermark_ns >= member->ended_ns)
		stop_tracing(member, member->ended_ns);
}

static void take_watermark(struct member *member, const struct event *event, int64_t now_ns)
{
	int64_t time_ns = time_of(event, event->start_ns, now_ns);
	int64_t since_ns = time_of(event, event->watermark.since_ns, now_ns);
	bool paused = member->state == MEMBER_OFF || since_ns > member->watermark_ns;
	hear(member, now_ns);
	if (paused && member->has_watermark)
		go_blind(member, MAX(since_ns, member->watermark_ns));
	/* The others were discarded, or were written before the view began. */
	if (*batch_count(member, event) < event->count)
		member_doubt(member, now_ns);
	pass_on_time(member, PIECE_DOUBT, MIN(time_ns, member->doubt_until_ns));
	member->watermark_ns = MAX(member->watermark_ns, since_ns);
	member->blind_until_ns = MIN(member->blind_until_ns, member->first_work_ns);
	member->watermark_ns = MAX(member->watermark_ns, MIN(member->blind_until_ns, time_ns));
	pass_on_time(member, PIECE_TRACED, time_ns);

	member->watermark_ns = MAX(member->watermark_ns, time_ns);
	member->has_watermark = true;
	member->first_work_ns = INT64_MAX;
	if (g_hash_table_size(member->gpus) > 0)
		empty_inbox(member);
	await_last_records(member);
}

static void take_end(struct member *member, const struct event *event, int64_t now_ns)
{
	if (event->kind == ENDING_SIGNAL) {
		g_autofree char *text =
			g_strdup_printf("died of signal %u", (unsigned)(uint8_t)event->ending.code);
		say(member, now_ns, text);
	}
	if (event->kind == ENDING_EXIT) {
		stop_tracing(member, 0);
		return;
	}
	member->ended_ns = time_of(event, event->start_ns, now_ns);
	await_last_records(member);
}

static void take_unfinished(struct member *member, const struct event *event, int64_t now_ns)
{
	if (event->correlation <= member->unfinished_said)
		return;
	member->unfinished_said = event->correlation;
	g_autofree char *name = board_kernel_name(event->name);
	g_autofree char *brief = printable(name, NAME_WIDTH);
	g_autofree char *text = g_strconcat("records wait behind the kernel ", brief, NULL);
	say(member, now_ns, text);
}

static void take_notice(struct member *member, const struct event *event, int64_t now_ns)
{
	g_autofree char *text = board_text(event->name);
	if (event->kind == NOTICE_NO_GPU)
		member->state = MEMBER_OFF;
	member->board->view->flawed |= notice_is_flaw(event->kind);
	member->has_duty_cycle |= event->kind == NOTICE_DUTY_CYCLE;
	if (text && notice_is_flaw(event->kind) &&
	    g_hash_table_size(member->notices) < MAX_NOTICES &&
	    g_hash_table_add(member->notices, g_strdup(text)))
		say(member, now_ns, text);
}

static void take_definition(struct member *member, const struct event *event)
{
	if (member->defined)
		return;
	member->defined = true;
	member->pid = event->process_info.pid;
	member->program = board_text(event->process_info.program);
	member->host = board_text(event->process_info.host);
}

bool member_wants(const struct event *event)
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

void member_take(struct member *member, const struct event *event, int64_t now_ns)
{
	switch (event->type) {
	case EVENT_PROCESS:
		take_definition(member, event);
		break;
	case EVENT_DEVICE:
		/* Without its host it could not be told from others. It will be defined again. */
		if (member->defined)
			meet_gpu(member,
				 (struct view_device){ (uint16_t)event->device, NULL, event->name,
						       event->device_info.uuid },
				 now_ns);
		break;
	case EVENT_PROCESS_START:
		take_start(member, now_ns);
		break;
	case EVENT_PROCESS_END:
		take_end(member, event, now_ns);
		break;
	case EVENT_WATERMARK:
		take_watermark(member, event, now_ns);
		break;
	case EVENT_UNFINISHED:
		take_unfinished(member, event, now_ns);
		break;
	case EVENT_LOST:
		member_doubt(member, now_ns);
		break;
	case EVENT_NOTICE:
		take_notice(member, event, now_ns);
		break;
	default:
		take_work(member, event, now_ns);
	}
}

void member_tick(struct member *member, int64_t now_ns)
{
	if (member->inbox && member->inbox->len && now_ns - member->inbox_since_ns > DEFINITIONS_NS)
		empty_inbox(member);
	if (member->state != MEMBER_TRACING)
		return;
	int64_t silent_ns = now_ns - member->heard_ns;
	/* Nothing tells that a window of its duty cycle has closed. */
	if ((member->ended_ns || member->has_duty_cycle) && silent_ns > HELD_NS) {
		stop_tracing(member, member->ended_ns);
	} else if (silent_ns >= SILENCE_NS) {
		/* The driver may take longer than that to start, and until then there is no work.
		 */
		if (member->has_watermark) {
			pass_on_time(member, PIECE_DOUBT, member->heard_ns + FLUSH_PERIOD_NS);
			say(member, member->heard_ns,
			    "no longer reports. It was killed or suspended, or tracing stopped");
		}
		member->state = MEMBER_SILENT;
	}
}

static void hold(const struct member *member, struct gpu *gpu)
{
	int64_t since_ns = member->inbox ? member->inbox_since_ns : member->watermark_ns;
	gpu->known_ns = MIN(gpu->known_ns, since_ns - STRADDLE_NS);
}

void member_hold(const struct member *member)
{
	if (member->state != MEMBER_TRACING)
		return;
	void *ordinal;
	struct gpu *gpu;
	FOR_EACH_ENTRY(member->gpus, ordinal, gpu) {
		hold(member, gpu);
		gpu->awaited |= !member->has_work;
	}
	for (guint i = 0; member->inbox && i < member->board->gpus->len; i++)
		hold(member, board_gpu(member->board, i));
}

void member_finish(struct member *member)
{
	int64_t held_ns = member->heard_ns - member->watermark_ns;
	bool held = member->state == MEMBER_TRACING && held_ns > HELD_NS;
	if (held) {
		g_autofree char *text = g_strdup_printf(
			"CUPTI still held the records of its last %s", duration_text(held_ns).text);
		say(member, member->watermark_ns, text);
	}
	stop_tracing(member, MAX(held ? member->heard_ns : 0, member->ended_ns));
}
