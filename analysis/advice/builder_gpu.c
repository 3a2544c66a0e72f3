/* What a work waited for. */
#include "analysis/advice/builder.h"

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

/* Returns the work that it follows even once each thread has a stream of its own. */
static uint32_t follow_stream(struct builder *builder, uint32_t index)
{
	const struct piece *piece = builder->piece;
	const struct work *work = &piece->works[index];
	uint32_t before = builder->lanes[work->lane].tail;
	if (work->step < EARLIER && piece->lanes[work->lane].kind == STREAM_LEGACY) {
		uint32_t thread = piece->steps[work->step].thread;
		uint32_t *own = &builder->legacy_works[thread % THREAD_SLOTS];
		if (is_rivals_work(builder, before, thread)) {
			follow(builder, work, before, EDGE_LEGACY);
			before =
				*own != NONE && piece->works[*own].lane == work->lane ? *own : NONE;
		}
		*own = index;
	}
	follow(builder, work, before, EDGE_ORDER);
	return before;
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

static void follow_engine(struct builder *builder, struct device_state *device, uint32_t index,
			  uint32_t followed)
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
	union_add(&device->engine_busy[engine], work->time);
	uint32_t before = device->engines[engine];
	if (before != NONE) {
		/* Work that ran wholly beside the other needs no turn of its own. */
		int64_t free_ns = piece->works[before].time.end_ns;
		if (work->time.start_ns < free_ns && (work->time.end_ns <= free_ns || work->narrow))
			return;
		if (before != followed)
			follow(builder, work, before, EDGE_ENGINE);
	}
	if (!work->narrow)
		device->engines[engine] = index;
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

void builder_add_work(struct builder *builder, uint32_t index)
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
	uint32_t followed = follow_stream(builder, index);
	follow_events(builder, work);
	follow_legacy(builder, device, index);
	follow_engine(builder, device, index, followed);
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
