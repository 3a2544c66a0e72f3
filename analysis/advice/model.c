/* Builds the graph by going through a piece in the order in which things started. */
#include "analysis/advice/model.h"

#include <string.h>

#include "analysis/advice/builder.h"
#include "analysis/advice/latency.h"

static void advance(struct builder *builder, int64_t now_ns)
{
	struct heap *running = &builder->running;
	while (running->count > 0 && (int64_t)running->entries[0].key.major <= now_ns) {
		builder->last_ended = (uint32_t)running->entries[0].index;
		builder->queued -= builder->queued > 0;
		heap_pop(running);
	}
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
			builder_add_return(builder, index);
		} else if (now_ns == work_ns) {
			builder_add_work(builder, work++);
		} else {
			builder_add_call(builder, step++);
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
	memset(builder.legacy_works, 0xff, sizeof(builder.legacy_works));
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
