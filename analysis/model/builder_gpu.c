/* Adds a GPU op to the model, with an edge from each thing that it waited for. */
#include "analysis/model/builder.h"

/* Makes `op`, whose node is the last, depend on an earlier GPU op. Does nothing for NONE. */
static void follow(struct builder *builder, const struct gpu_op *op, uint32_t earlier,
		   enum edge_kind kind)
{
	if (earlier == NONE)
		return;
	const struct gpu_op *before = &builder->segment->gpu_ops[earlier];
	enum latency latency = LATENCY_OTHER_ENGINE;
	if (gpu_op_is_kernel(before) && gpu_op_is_kernel(op))
		latency = op->in_graph ? LATENCY_NEXT_NODE : LATENCY_NEXT_KERNEL;
	else if (before->kind == op->kind)
		latency = LATENCY_NEXT_COPY;
	add_latency_edge(builder->model, builder->model->gpu[earlier].node, kind, latency);
}

static void follow_if_ended(struct builder *builder, const struct gpu_op *op, uint32_t earlier,
			    enum edge_kind kind)
{
	if (earlier != NONE &&
	    builder->segment->gpu_ops[earlier].time.end_ns <= op->time.start_ns + SKEW_NS)
		follow(builder, op, earlier, kind);
}

/* Returns the GPU op that it would follow even if each thread had a default stream of its own. */
static uint32_t follow_stream(struct builder *builder, const struct gpu_op *op, uint32_t gpu)
{
	const struct segment *segment = builder->segment;
	uint32_t before = builder->streams[op->stream].tail;
	if (op->host_op < EARLIER && segment->streams[op->stream].kind == STREAM_LEGACY) {
		uint32_t thread = segment->host_ops[op->host_op].thread;
		uint32_t *own = &builder->legacy_tails[thread % THREAD_SLOTS];
		if (from_concurrent_thread(builder, before, thread)) {
			follow(builder, op, before, EDGE_LEGACY);
			bool here = *own != NONE && segment->gpu_ops[*own].stream == op->stream;
			before = here ? *own : NONE;
		}
		*own = gpu;
	}
	follow(builder, op, before, EDGE_ORDER);
	return before;
}

static void follow_events(struct builder *builder, const struct gpu_op *op)
{
	struct stream_state *stream = &builder->streams[op->stream];
	while (op->host_op < EARLIER && stream->first_wait < op->host_op) {
		struct stream_position event = builder->segment->host_ops[stream->first_wait].event;
		follow_if_ended(builder, op, gpu_op_before(builder, event), EDGE_ORDER);
		stream->first_wait = builder->next_waits[stream->first_wait];
	}
}

/* An op in the legacy stream waits for all blocking streams, which then wait for it. */
static void follow_legacy(struct builder *builder, struct device_state *device, uint32_t gpu)
{
	const struct gpu_op *op = &builder->segment->gpu_ops[gpu];
	enum stream_kind kind = builder->segment->streams[op->stream].kind;
	if (kind == STREAM_LEGACY) {
		for (uint32_t i = 0; i < device->since_legacy.count; i++) {
			struct stream_state *other = &builder->streams[device->since_legacy.at[i]];
			follow_if_ended(builder, op, other->tail, EDGE_LEGACY);
			other->since_legacy = false;
		}
		device->since_legacy.count = 0;
		device->legacy_tail = gpu;
	} else if (kind == STREAM_BLOCKING && !builder->streams[op->stream].since_legacy) {
		follow_if_ended(builder, op, device->legacy_tail, EDGE_LEGACY);
		builder->streams[op->stream].since_legacy = true;
		*PUSH(device->since_legacy) = op->stream;
	}
}

static void follow_engine(struct builder *builder, struct device_state *device, uint32_t gpu,
			  uint32_t followed)
{
	const struct segment *segment = builder->segment;
	const struct gpu_op *op = &segment->gpu_ops[gpu];
	uint64_t engine = op->kind;
	if (gpu_op_uses_link(op))
		engine = MIN(engine, copy_engines(segment, device_of(segment, op)));
	union_add(&device->engine_busy[engine], op->time);
	if (engine >= ENGINE_COUNT)
		return;
	uint32_t before = device->engine_tails[engine];
	if (before != NONE) {
		/* An op that ran wholly beside the last, or a narrow one, did not wait its turn. */
		int64_t free_ns = segment->gpu_ops[before].time.end_ns;
		if (op->time.start_ns < free_ns && (op->time.end_ns <= free_ns || op->narrow))
			return;
		if (before != followed)
			follow(builder, op, before, EDGE_ENGINE);
	}
	if (!op->narrow)
		device->engine_tails[engine] = gpu;
}

/* CUDA graphs and imported traces hide dependencies, so blame the GPU op that ended last. */
static void follow_unrecorded(struct builder *builder, const struct gpu_op *op, uint32_t node)
{
	struct model *model = builder->model;
	int64_t ready_ns = measured_ready_ns(model, node), start_ns = op->time.start_ns;
	if (start_ns - ready_ns <= STALL_NS && !op->in_graph)
		return;
	uint32_t last = builder->last_ended;
	int64_t ended_ns = last == NONE ? ready_ns : builder->segment->gpu_ops[last].time.end_ns;
	if (ended_ns > ready_ns && (op->host_op != NONE || start_ns - ended_ns <= STALL_NS)) {
		follow(builder, op, last, EDGE_ORDER);
	} else if (op->host_op == NONE) {
		/* Its call is not in the trace, and must have come just before it. */
		uint32_t from =
			builder->last_host == NONE ? 0 : model->host[builder->last_host].end;
		add_edge(model, from, EDGE_HOST, start_ns - model->nodes.at[from].measured.end_ns);
	}
}

void builder_add_gpu_op(struct builder *builder, uint32_t gpu)
{
	struct model *model = builder->model;
	const struct segment *segment = builder->segment;
	const struct gpu_op *op = &segment->gpu_ops[gpu];
	struct stream_state *stream = &builder->streams[op->stream];
	struct device_state *device = &builder->devices[segment->streams[op->stream].device];
	enum path_part part = op->kind == GPU_OP_KERNEL ? PATH_COMPUTE
			      : gpu_op_is_kernel(op)	? PATH_COMMUNICATION
							: PATH_COPY;
	uint32_t entry = add_node(model, op->time, part), node = entry;
	if (op->host_op != NONE)
		add_latency_edge(model, op->host_op == EARLIER ? 0 : model->host[op->host_op].end,
				 EDGE_ISSUE, gpu_op_is_kernel(op) ? LATENCY_LAUNCH : LATENCY_COPY);
	uint32_t followed = follow_stream(builder, op, gpu);
	follow_events(builder, op);
	follow_legacy(builder, device, gpu);
	follow_engine(builder, device, gpu, followed);
	if (stream->standstill != device->standstill)
		add_edge(model, stream->standstill = device->standstill, EDGE_ORDER, 0);
	follow_unrecorded(builder, op, entry);

	if (op->host_op < EARLIER && waits_for_own_ops(segment, &segment->host_ops[op->host_op])) {
		/* The entry becomes the staging: what the call does once the stream is free. */
		int64_t ready_ns = MIN(measured_ready_ns(model, entry), op->time.start_ns);
		model->nodes.at[entry].measured = (struct span){ ready_ns, op->time.start_ns };
		model->cost_ns.at[entry] = op->time.start_ns - ready_ns;
		model->nodes.at[entry].part = op->pageable ? PATH_COPY : PATH_LATENCY;
		for (EDGES_INTO(model, entry, edge))
			model->edges.at[edge].latency = LATENCY_NONE;
		node = add_node(model, op->time, part);
		add_edge(model, entry, EDGE_ISSUE, 0);
	}
	model->gpu[gpu] = (struct gpu_nodes){ node, entry, stream->tail };
	stream->tail = gpu;
	if (!stream->unsynced)
		*PUSH(builder->unsynced) = op->stream;
	stream->unsynced = true;
	heap_push(&builder->running, (struct heap_entry){ { (uint64_t)op->time.end_ns }, gpu });
	builder->active_until_ns = MAX(builder->active_until_ns, op->time.end_ns);
}

/* It follows all that its device ran before, and all later ops follow it. So no fix shortens it. */
void builder_add_standstill(struct builder *builder, const struct standstill *still)
{
	struct model *model = builder->model;
	struct device_state *device = &builder->devices[still->device];
	uint32_t node = add_node(model, still->time,
				 still->host_function ? PATH_HOST_FUNCTION : PATH_UNACCOUNTED);
	add_edge(model, device->standstill, EDGE_ORDER, 0);
	if (builder->last_ended != NONE)
		add_edge(model, model->gpu[builder->last_ended].node, EDGE_ORDER, 0);
	if (measured_ready_ns(model, node) < still->time.start_ns && builder->last_host != NONE) {
		/* A call that waits is later cut down to the cost of making it. */
		uint32_t call = model->host[builder->last_host].call;
		struct span made = model->nodes.at[call].measured;
		if (builder->segment->host_ops[builder->last_host].kind == CALL_WAIT)
			made.end_ns = MIN(made.end_ns, made.start_ns + model->issue_ns);
		add_edge(model, call, EDGE_ISSUE, still->time.start_ns - made.end_ns);
	}
	builder->standstill = device->standstill = node;
	union_add(still->host_function ? &device->host_functions
				       : &device->engine_busy[GPU_OP_KERNEL],
		  still->time);
	builder->active_until_ns = MAX(builder->active_until_ns, still->time.end_ns);
}
