/* What a call waited for. */
#include <string.h>

#include "analysis/advice/builder.h"

/* The driver makes a call wait when about a thousand operations are queued. */
#define DEEP_QUEUE 512
/* Calls that another thread must make in a row for an idle thread to count as waiting for it. */
#define HAND_OVER_CALLS 3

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

static bool drives_gpu(const struct step *step)
{
	return step->work_count > 0 || step->kind == CALL_WAIT;
}

/* Threads that take turns, as PyTorch's do for the backward pass, are never rivals. */
static void note_rivals(struct builder *builder, const struct step *step, uint32_t other_index)
{
	const struct step *other = other_index == NONE ? NULL : &builder->piece->steps[other_index];
	if (!other || other->time.end_ns <= step->time.start_ns || !drives_gpu(step) ||
	    !drives_gpu(other))
		return;
	uint32_t one = step->thread % THREAD_SLOTS, two = other->thread % THREAD_SLOTS;
	builder->rivals[one] |= (uint64_t)(one != two) << two;
	builder->rivals[two] |= (uint64_t)(one != two) << one;
	builder->has_rivals |= one != two;
}

void builder_add_call(struct builder *builder, uint32_t index)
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
	note_rivals(builder, step, builder->latest);
	note_rivals(builder, step, builder->last_step);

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
	bool shared = step->sync == SYNC_STREAM && is_rivals_work(builder, index, step->thread);
	add_edge(builder->model, builder->model->works[index].node,
		 shared ? EDGE_LEGACY : EDGE_ORDER, 0);
	return true;
}

static void join_if_issued(struct builder *builder, uint32_t step, uint32_t work)
{
	if (work != NONE && builder->piece->works[work].step < step)
		join_if_ended(builder, &builder->piece->steps[step], work);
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
	for (int slot = 0; builder->has_rivals && slot < THREAD_SLOTS; slot++)
		join_if_issued(builder, index, builder->legacy_works[slot]);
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
	if (step->sync == SYNC_STREAM && is_rivals_work(builder, awaited, step->thread))
		join_if_issued(builder, index, builder->legacy_works[step->thread % THREAD_SLOTS]);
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

void builder_add_return(struct builder *builder, uint32_t index)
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
		union_add(&builder->waiting,
			  (struct span){ call->seen.end_ns, MIN(done_ns, step->time.end_ns) });
	}
	struct span seen = { step->time.end_ns, step->time.end_ns };
	/* The driver maps the pages of a prefetch after its last record, and the wait covers that.
	 */
	const struct work *last =
		builder->last_ended == NONE ? NULL : &builder->piece->works[builder->last_ended];
	nodes->maps_pages =
		waited && last && last->kind == WORK_PREFETCH && last->time.end_ns == done_ns;
	if (waited && (step->kind != CALL_WAIT || nodes->maps_pages))
		seen.start_ns = MIN(done_ns, seen.end_ns);
	nodes->resume =
		add_node(model, seen, span_ns(seen), nodes->maps_pages ? PART_COPY : call->part);
	add_edge(model, nodes->call, EDGE_HOST, 0);
	nodes->wait_edge = add_latent_edge(
		model, nodes->join, EDGE_WAIT,
		step->kind == CALL_WAIT && !nodes->maps_pages ? LATENCY_WAKE : LATENCY_NONE);
}
