/* Builds the graph by going through a piece in the order in which things started. */
#include "analysis/advice/model.h"

#include <string.h>

#include "analysis/advice/latency.h"
#include "analysis/heap.h"

/* How far the GPU's clock may be from the host's. */
#define SKEW_NS 10000
/* Work that starts this long after all that it is known to need has waited for something else. */
#define STALL_NS 10000
/* The driver makes a call wait when about a thousand operations are queued. */
#define DEEP_QUEUE 512
/* Calls that another thread must make in a row for an idle thread to count as waiting for it. */
#define HAND_OVER_CALLS 3
#define WORKS_TO_SEARCH 256

struct lane_state {
	uint32_t tail;			/* the last work that started */
	uint32_t first_wait, last_wait; /* steps that made it wait for an event, not yet met */
	bool unjoined, unbarred;	/* it is in the list of that name */
};

struct device_state {
	uint32_t engines[ENGINE_COUNT], legacy_tail; /* works */
	VECTOR(uint32_t) unbarred; /* blocking streams with work since the legacy stream's last */
	struct cover engine_busy[ENGINE_COUNT];
};

struct builder {
	struct model *model;
	const struct piece *piece;
	struct lane_state *lanes;
	struct device_state *devices;
	uint32_t *thread_tails, *next_waits;
	VECTOR(uint32_t) unjoined; /* streams with work since the last wait for the device */
	uint32_t device_join;	   /* the node of that wait */
	struct heap running, returning;
	uint32_t last_ended;		      /* work */
	uint32_t last_step, latest, in_a_row; /* `latest` is the step that ends last so far */
	int64_t queued, active_until_ns;
	struct cover waiting;
};

static uint32_t add_node(struct model *model, struct span seen, int64_t cost_ns, enum part part)
{
	*PUSH(model->nodes) = (struct node){ seen, model->edges.count, 0, part };
	*PUSH(model->cost_ns) = cost_ns;
	return model->nodes.count - 1;
}

/* Into the last node. */
static uint32_t add_edge(struct model *model, uint32_t from, enum edge_kind kind, int64_t lag_ns)
{
	*PUSH(model->edges) = (struct edge){ from, kind, LATENCY_NONE };
	*PUSH(model->lag_ns) = lag_ns;
	model->nodes.at[model->nodes.count - 1].edge_count++;
	return model->edges.count - 1;
}

/* Where the two overlapped, they keep that overlap in place of a latency. */
static uint32_t add_latent_edge(struct model *model, uint32_t from, enum edge_kind kind,
				enum latency latency)
{
	int64_t distance_ns = model->nodes.at[model->nodes.count - 1].seen.start_ns -
			      model->nodes.at[from].seen.end_ns;
	uint32_t edge = add_edge(model, from, kind, MIN(distance_ns, 0));
	if (distance_ns >= 0)
		model->edges.at[edge].latency = latency;
	return edge;
}

static struct heap_entry by_time(int64_t time_ns, uint32_t index)
{
	return (struct heap_entry){ { (uint64_t)time_ns, 0 }, index };
}

static void advance(struct builder *builder, int64_t now_ns)
{
	struct heap *running = &builder->running;
	while (running->count > 0 && (int64_t)running->entries[0].key.major <= now_ns) {
		builder->last_ended = (uint32_t)running->entries[0].index;
		builder->queued -= builder->queued > 0;
		heap_pop(running);
	}
}

/* The last work of a stream that was issued before a step, if it is not long past. */
static uint32_t work_before(const struct builder *builder, struct stream_point point)
{
	uint32_t index = point.lane == NONE ? NONE : builder->lanes[point.lane].tail;
	for (int i = 0; index != NONE && i < WORKS_TO_SEARCH; i++) {
		uint32_t step = builder->piece->works[index].step;
		if (step < point.step || step >= EARLIER)
			return index;
		index = builder->model->works[index].previous;
	}
	return NONE;
}

/* The GPU */

static void follow(struct builder *builder, const struct work *work, uint32_t index,
		   enum edge_kind kind)
{
	if (index == NONE)
		return;
	const struct work *before = &builder->piece->works[index];
	enum latency latency = LATENCY_OTHER_ENGINE;
	if (work_is_kernel(before) && work_is_kernel(work))
		latency = work->in_graph ? LATENCY_NEXT_NODE : LATENCY_NEXT_KERNEL;
	else if (before->kind == work->kind)
		latency = LATENCY_NEXT_COPY;
	add_latent_edge(builder->model, builder->model->works[index].node, kind, latency);
}

static void follow_if_ended(struct builder *builder, const struct work *work, uint32_t index,
			    enum edge_kind kind)
{
	if (index != NONE &&
	    builder->piece->works[index].time.end_ns <= work->time.start_ns + SKEW_NS)
		follow(builder, work, index, kind);
}

static void follow_events(struct builder *builder, const struct work *work)
{
	struct lane_state *lane = &builder->lanes[work->lane];
	while (work->step < EARLIER && lane->first_wait < work->step) {
		struct stream_point event = builder->piece->steps[lane->first_wait].event;
		follow_if_ended(builder, work, work_before(builder, event), EDGE_ORDER);
		lane->first_wait = builder->next_waits[lane->first_wait];
	}
}

static void follow_legacy(struct builder *builder, struct device_state *device, uint32_t index)
{
	const struct work *work = &builder->piece->works[index];
	enum stream_kind kind = builder->piece->lanes[work->lane].kind;
	if (kind == STREAM_LEGACY) {
		for (uint32_t i = 0; i < device->unbarred.count; i++) {
			struct lane_state *other = &builder->lanes[device->unbarred.at[i]];
			follow_if_ended(builder, work, other->tail, EDGE_LEGACY);
			other->unbarred = false;
		}
		device->unbarred.count = 0;
		device->legacy_tail = index;
	} else if (kind == STREAM_BLOCKING && !builder->lanes[work->lane].unbarred) {
		follow_if_ended(builder, work, device->legacy_tail, EDGE_LEGACY);
		builder->lanes[work->lane].unbarred = true;
		*PUSH(device->unbarred) = work->lane;
	}
}

static void follow_engine(struct builder *builder, struct device_state *device, uint32_t index)
{
	const struct piece *piece = builder->piece;
	const struct work *work = &piece->works[index];
	if (work->kind >= ENGINE_COUNT)
		return;
	unsigned engine = work->kind;
	if (engine != WORK_KERNEL) {
		uint64_t engines = copy_engines(piece, work_device(piece, work));
		engine = (unsigned)MIN(engine, engines);
	}
	cover_add(&device->engine_busy[engine], work->time);
	uint32_t before = device->engines[engine];
	if (before != NONE) {
		/* Work that ran wholly beside the other needs no turn of its own. */
		int64_t free_ns = piece->works[before].time.end_ns;
		if (work->time.start_ns < free_ns && (work->time.end_ns <= free_ns || work->narrow))
			return;
		if (before != builder->lanes[work->lane].tail)
			follow(builder, work, before, EDGE_ENGINE);
	}
	if (!work->narrow)
		device->engines[engine] = index;
}

static int64_t seen_ready_ns(const struct model *model, uint32_t node)
{
	int64_t ready_ns = model->piece->time.start_ns;
	FOR_EACH_EDGE(model, node, edge)
	ready_ns = MAX(ready_ns, model->nodes.at[model->edges.at[edge].from].seen.end_ns);
	return ready_ns;
}

/* Graphs, and imported traces, order work without a record of it. */
static void follow_unrecorded(struct builder *builder, const struct work *work, uint32_t node)
{
	struct model *model = builder->model;
	int64_t ready_ns = seen_ready_ns(model, node), start_ns = work->time.start_ns;
	if (start_ns - ready_ns <= STALL_NS && !work->in_graph)
		return;
	int64_t ended_ns = builder->last_ended == NONE
				   ? ready_ns
				   : builder->piece->works[builder->last_ended].time.end_ns;
	if (ended_ns > ready_ns && (work->step != NONE || start_ns - ended_ns <= STALL_NS)) {
		follow(builder, work, builder->last_ended, EDGE_ORDER);
	} else if (work->step == NONE) {
		/* Its call is not in the trace, and must have come just before it. */
		uint32_t from =
			builder->last_step == NONE ? 0 : model->steps[builder->last_step].resume;
		add_edge(model, from, EDGE_HOST, start_ns - model->nodes.at[from].seen.end_ns);
	}
}

static bool holds_its_call(const struct piece *piece, const struct step *step)
{
	if (step->work_count == 0 || step->kind == CALL_LAUNCH)
		return false;
	if (step->blocking)
		return piece->works[step->first_work].time.start_ns < step->time.end_ns;
	return step->kind == CALL_PREFETCH &&
	       piece->works[step->last_work].time.end_ns <= step->time.end_ns;
}

static void add_work(struct builder *builder, uint32_t index)
{
	static const uint8_t parts[] = {
		[WORK_KERNEL] = PART_COMPUTE, [WORK_UPLOAD] = PART_COPY,
		[WORK_DOWNLOAD] = PART_COPY,  [WORK_LOCAL] = PART_COPY,
		[WORK_PREFETCH] = PART_COPY,  [WORK_COMMUNICATION] = PART_COMMUNICATION
	};
	struct model *model = builder->model;
	const struct piece *piece = builder->piece;
	const struct work *work = &piece->works[index];
	struct lane_state *lane = &builder->lanes[work->lane];
	struct device_state *device = &builder->devices[piece->lanes[work->lane].device];
	uint32_t gate = add_node(model, work->time, span_ns(work->time), parts[work->kind]);
	if (work->step != NONE)
		add_latent_edge(model, work->step == EARLIER ? 0 : model->steps[work->step].resume,
				EDGE_ISSUE, work_is_kernel(work) ? LATENCY_LAUNCH : LATENCY_COPY);
	follow(builder, work, lane->tail, EDGE_ORDER);
	follow_events(builder, work);
	follow_legacy(builder, device, index);
	follow_engine(builder, device, index);
	follow_unrecorded(builder, work, gate);

	uint32_t node = gate;
	if (work->step < EARLIER && holds_its_call(piece, &piece->steps[work->step])) {
		/* Once the stream is free, the call has its own part to do. */
		int64_t ready_ns = MIN(seen_ready_ns(model, gate), work->time.start_ns);
		model->nodes.at[gate].seen = (struct span){ ready_ns, work->time.start_ns };
		model->cost_ns.at[gate] = work->time.start_ns - ready_ns;
		model->nodes.at[gate].part = work->pageable ? PART_COPY : PART_LATENCY;
		FOR_EACH_EDGE(model, gate, edge)
		model->edges.at[edge].latency = LATENCY_NONE;
		node = add_node(model, work->time, span_ns(work->time), parts[work->kind]);
		add_edge(model, gate, EDGE_ISSUE, 0);
	}
	model->works[index] = (struct work_nodes){ node, gate, lane->tail };
	lane->tail = index;
	if (!lane->unjoined)
		*PUSH(builder->unjoined) = work->lane;
	lane->unjoined = true;
	heap_push(&builder->running, by_time(work->time.end_ns, index));
	builder->active_until_ns = MAX(builder->active_until_ns, work->time.end_ns);
}

/* The host */

static enum part part_of_step(const struct piece *piece, const struct step *step)
{
	if (step->work_count > 0 && piece->works[step->first_work].pageable)
		return PART_COPY;
	return call_issues_work(step->kind) || step->kind == CALL_WAIT ? PART_LATENCY : PART_HOST;
}

/* A thread that was silent while another made calls is taken to have waited for that thread. */
static uint32_t step_before(const struct builder *builder, const struct step *step)
{
	uint32_t own = builder->thread_tails[step->thread], latest = builder->latest;
	if (latest == NONE || latest == own ||
	    builder->piece->steps[latest].time.end_ns > step->time.start_ns)
		return own;
	return own == NONE || builder->in_a_row >= HAND_OVER_CALLS ? latest : own;
}

static void add_call(struct builder *builder, uint32_t index)
{
	struct model *model = builder->model;
	const struct step *steps = builder->piece->steps, *step = &steps[index];
	uint32_t own = builder->thread_tails[step->thread], previous = step_before(builder, step);
	bool holds = holds_its_call(builder->piece, step);
	struct span seen = { step->time.start_ns, holds ? step->time.start_ns : step->time.end_ns };
	uint32_t call = add_node(model, seen, span_ns(seen), part_of_step(builder->piece, step));
	struct step_nodes nodes = { call, NONE, call, NONE, NONE, previous, NONE, NONE, 0 };
	if (previous == NONE) {
		nodes.gap_edge = add_edge(model, 0, EDGE_HOST,
					  step->time.start_ns - builder->piece->time.start_ns);
	} else {
		struct step_nodes *before = &model->steps[previous];
		nodes.gap_edge = add_edge(model, before->resume, EDGE_HOST,
					  step->time.start_ns - steps[previous].time.end_ns);
		nodes.prior_work =
			steps[previous].work_count ? steps[previous].last_work : before->prior_work;
		if (before->next == NONE)
			before->next = index;
	}
	if (own != NONE && own != previous)
		add_edge(model, model->steps[own].resume, EDGE_HOST, 0);
	if (step->kind != STEP_CPU_WORK) {
		nodes.idle_ns = MAX(step->time.start_ns - builder->active_until_ns, 0);
		builder->active_until_ns = MAX(builder->active_until_ns, step->time.end_ns);
	}
	model->steps[index] = nodes;

	if (step->sync == SYNC_STREAM_WAITS_EVENT && step->lane != NONE) {
		struct lane_state *lane = &builder->lanes[step->lane];
		builder->next_waits[index] = NONE;
		*(lane->first_wait == NONE ? &lane->first_wait
					   : &builder->next_waits[lane->last_wait]) = index;
		lane->last_wait = index;
	}
	bool issues = call_issues_work(step->kind);
	if (holds || step->kind == CALL_WAIT || (step->kind == CALL_FREE && step->blocking) ||
	    (issues && builder->queued >= DEEP_QUEUE))
		heap_push(&builder->returning, by_time(step->time.end_ns, index));
	builder->queued += issues ? MAX(step->work_count, 1) : 0;
	bool same_thread =
		builder->last_step != NONE && steps[builder->last_step].thread == step->thread;
	builder->in_a_row = same_thread ? builder->in_a_row + 1 : 1;
	builder->thread_tails[step->thread] = builder->last_step = index;
	if (builder->latest == NONE || step->time.end_ns >= steps[builder->latest].time.end_ns)
		builder->latest = index;
}

static bool join_if_ended(struct builder *builder, const struct step *step, uint32_t index)
{
	if (index == NONE || builder->piece->works[index].time.end_ns > step->time.end_ns + SKEW_NS)
		return false;
	add_edge(builder->model, builder->model->works[index].node, EDGE_ORDER, 0);
	return true;
}

static void join_device(struct builder *builder, uint32_t index, uint32_t join)
{
	uint32_t kept = 0;
	for (uint32_t i = 0; i < builder->unjoined.count; i++) {
		uint32_t lane = builder->unjoined.at[i];
		uint32_t work = work_before(builder, (struct stream_point){ lane, index });
		bool joined = join_if_ended(builder, &builder->piece->steps[index], work);
		builder->lanes[lane].unjoined =
			(!joined || work != builder->lanes[lane].tail) && kept < WORKS_TO_SEARCH;
		if (builder->lanes[lane].unjoined)
			builder->unjoined.at[kept++] = lane;
	}
	builder->unjoined.count = kept;
	add_edge(builder->model, builder->device_join, EDGE_ORDER, 0);
	builder->device_join = join;
	if (kept == 0)
		builder->queued = 0;
}

static bool waits_for_device(const struct piece *piece, const struct step *step)
{
	if (step->kind != CALL_WAIT || step->sync != SYNC_UNKNOWN)
		return step->kind == CALL_FREE || step->sync == SYNC_DEVICE;
	const char *name = names_text(piece->catalog->names, step->name);
	return name && !strstr(name, "Stream") && !strstr(name, "Event");
}

static void join_awaited(struct builder *builder, uint32_t index, uint32_t join)
{
	struct model *model = builder->model;
	const struct piece *piece = builder->piece;
	const struct step *step = &piece->steps[index];
	uint32_t awaited = NONE;
	if (holds_its_call(piece, step)) {
		awaited = model->works[step->last_work].node ? step->last_work : step->first_work;
		if (model->works[awaited].node)
			add_edge(model, model->works[awaited].node, EDGE_ORDER, 0);
		return;
	}
	if (waits_for_device(piece, step)) {
		join_device(builder, index, join);
		return;
	}
	if (step->sync == SYNC_STREAM)
		awaited = work_before(builder, (struct stream_point){ step->lane, index });
	else if (step->sync == SYNC_EVENT)
		awaited = work_before(builder, step->event);
	bool known = join_if_ended(builder, step, awaited);
	int64_t ready_ns = MAX(seen_ready_ns(model, join), step->time.start_ns);
	if (known && step->time.end_ns - ready_ns <= STALL_NS)
		return;
	/* The trace does not say what it waited for, or that does not explain its length. */
	if (builder->last_ended != NONE && piece->works[builder->last_ended].time.end_ns > ready_ns)
		join_if_ended(builder, step, builder->last_ended);
	else if (!known && step->kind == CALL_WAIT && model->steps[index].prior_work != NONE &&
		 model->works[model->steps[index].prior_work].node)
		join_if_ended(builder, step, model->steps[index].prior_work);
}

static void add_return(struct builder *builder, uint32_t index)
{
	struct model *model = builder->model;
	const struct step *step = &builder->piece->steps[index];
	struct step_nodes *nodes = &model->steps[index];
	nodes->join = add_node(model, step->time, 0, PART_LATENCY);
	join_awaited(builder, index, nodes->join);
	int64_t done_ns = seen_ready_ns(model, nodes->join);
	model->nodes.at[nodes->join].seen = (struct span){ done_ns, done_ns };

	/* Its time until the work was done is waiting, which a replay must work out afresh. */
	bool waited = done_ns > step->time.start_ns;
	struct node *call = &model->nodes.at[nodes->call];
	if (waited) {
		call->seen.end_ns =
			MIN(MIN(call->seen.end_ns, done_ns), call->seen.start_ns + model->issue_ns);
		model->cost_ns.at[nodes->call] = span_ns(call->seen);
		cover_add(&builder->waiting,
			  (struct span){ call->seen.end_ns, MIN(done_ns, step->time.end_ns) });
	}
	struct span seen = { step->time.end_ns, step->time.end_ns };
	if (waited && step->kind != CALL_WAIT)
		seen.start_ns = MIN(done_ns, seen.end_ns);
	nodes->resume = add_node(model, seen, span_ns(seen), call->part);
	add_edge(model, nodes->call, EDGE_HOST, 0);
	nodes->wait_edge = add_latent_edge(model, nodes->join, EDGE_WAIT,
					   step->kind == CALL_WAIT ? LATENCY_WAKE : LATENCY_NONE);
}

static void walk(struct builder *builder)
{
	const struct piece *piece = builder->piece;
	const struct heap *returning = &builder->returning;
	for (uint32_t step = 0, work = 0;;) {
		int64_t step_ns = INT64_MAX, work_ns = INT64_MAX, return_ns = INT64_MAX;
		if (step < piece->step_count)
			step_ns = piece->steps[step].time.start_ns;
		/* Whatever the clocks say, work comes after its call. */
		if (work < piece->work_count &&
		    (piece->works[work].step < step || piece->works[work].step >= EARLIER))
			work_ns = piece->works[work].time.start_ns;
		if (returning->count > 0)
			return_ns = (int64_t)returning->entries[0].key.major;
		int64_t now_ns = MIN(MIN(step_ns, work_ns), return_ns);
		if (now_ns == INT64_MAX)
			return;
		advance(builder, now_ns);
		if (now_ns == return_ns) {
			uint32_t index = (uint32_t)returning->entries[0].index;
			heap_pop(&builder->returning);
			add_return(builder, index);
		} else if (now_ns == work_ns) {
			add_work(builder, work++);
		} else {
			add_call(builder, step++);
		}
	}
}

static uint32_t *all_none(uint32_t count)
{
	return memset(g_new(uint32_t, count), 0xff, count * sizeof(uint32_t));
}

void model_build(struct model *model, const struct piece *piece)
{
	model->piece = piece;
	model->nodes.count = model->edges.count = model->cost_ns.count = model->lag_ns.count = 0;
	model->steps = g_renew(struct step_nodes, model->steps, piece->step_count);
	model->works = g_renew(struct work_nodes, model->works, piece->work_count + 1);
	memset(model->works, 0, piece->work_count * sizeof(*model->works));
	model->issue_ns = typical_issue_ns(piece);
	add_node(model, (struct span){ piece->time.start_ns, piece->time.start_ns }, 0, PART_HOST);

	guint devices = piece->catalog->devices->len;
	struct builder builder = {
		.model = model,
		.piece = piece,
		.lanes = g_new(struct lane_state, piece->lane_count),
		.devices = g_new(struct device_state, devices),
		.thread_tails = all_none(piece->thread_count),
		.next_waits = g_new(uint32_t, piece->step_count),
		.last_ended = NONE,
		.last_step = NONE,
		.latest = NONE,
		.active_until_ns = piece->time.start_ns,
	};
	for (uint32_t i = 0; i < piece->lane_count; i++)
		builder.lanes[i] = (struct lane_state){ NONE, NONE, NONE };
	for (guint i = 0; i < devices; i++)
		builder.devices[i] = (struct device_state){ { NONE, NONE, NONE }, NONE };
	for (uint32_t i = 0; i < piece->work_count; i++)
		builder.queued += piece->works[i].step == EARLIER;
	walk(&builder);
	measure_latencies(model);

	model->best_case_ns = piece->steps[piece->step_count - 1].time.end_ns -
			      piece->time.start_ns - builder.waiting.total_ns;
	for (guint i = 0; i < devices; i++) {
		for (int engine = 0; engine < ENGINE_COUNT; engine++)
			model->best_case_ns = MAX(model->best_case_ns,
						  builder.devices[i].engine_busy[engine].total_ns);
		g_free(builder.devices[i].unbarred.at);
	}
	g_free(builder.lanes);
	g_free(builder.devices);
	g_free(builder.thread_tails);
	g_free(builder.next_waits);
	g_free(builder.unjoined.at);
	g_free(builder.running.entries);
	g_free(builder.returning.entries);
}

void model_clear(struct model *model)
{
	g_free(model->nodes.at);
	g_free(model->edges.at);
	g_free(model->cost_ns.at);
	g_free(model->lag_ns.at);
	g_free(model->steps);
	g_free(model->works);
}
