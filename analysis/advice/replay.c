#include "analysis/advice/replay.h"

#include <string.h>

#include "analysis/advice/rates.h"

void plan_reset(struct plan *plan, const struct model *model)
{
	uint32_t nodes = model->nodes.count, edges = model->edges.count;
	plan->model = model;
	plan->cost_ns = g_renew(int64_t, plan->cost_ns, nodes);
	plan->lag_ns = g_renew(int64_t, plan->lag_ns, edges);
	plan->also_after = g_renew(uint32_t, plan->also_after, nodes);
	plan->times = g_renew(struct span, plan->times, nodes);
	memcpy(plan->cost_ns, model->cost_ns.at, nodes * sizeof(int64_t));
	memcpy(plan->lag_ns, model->lag_ns.at, edges * sizeof(int64_t));
	memset(plan->also_after, 0, nodes * sizeof(uint32_t));
}

void plan_clear(struct plan *plan)
{
	g_free(plan->cost_ns);
	g_free(plan->lag_ns);
	g_free(plan->also_after);
	g_free(plan->times);
}

/* The earliest start that an edge allows. */
static int64_t allowed_ns(const struct plan *plan, uint32_t edge)
{
	struct span from = plan->times[plan->model->edges.at[edge].from];
	int64_t lag_ns = plan->lag_ns[edge];
	return lag_ns == DROPPED ? 0 : MAX(from.start_ns, from.end_ns + lag_ns);
}

int64_t replay(struct plan *plan)
{
	const struct model *model = plan->model;
	int64_t last_ns = 0;
	plan->times[0] = (struct span){ 0, 0 };
	for (uint32_t node = 1; node < model->nodes.count; node++) {
		int64_t start_ns = plan->times[plan->also_after[node]].end_ns;
		FOR_EACH_EDGE(model, node, edge)
		{
			int64_t edge_ns = allowed_ns(plan, edge);
			start_ns = MAX(start_ns, edge_ns);
		}
		plan->times[node] = (struct span){ start_ns, start_ns + plan->cost_ns[node] };
		last_ns = MAX(last_ns, plan->times[node].end_ns);
	}
	return last_ns;
}

static uint32_t next_copy(const struct piece *piece, uint32_t index, enum work_kind kind)
{
	while (index < piece->work_count && piece->works[index].kind != kind)
		index++;
	return index;
}

/* Adds to each copy's entry the time for which it crosses copies the other way, times `sign`. */
static void add_crossings(const struct plan *plan, int sign, int64_t *crossed_ns)
{
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	uint32_t up = next_copy(piece, 0, WORK_UPLOAD), down = next_copy(piece, 0, WORK_DOWNLOAD);
	while (up < piece->work_count && down < piece->work_count) {
		const struct work *a = &piece->works[up], *b = &piece->works[down];
		struct span a_time = sign < 0 ? a->time : plan->times[model->works[up].node];
		struct span b_time = sign < 0 ? b->time : plan->times[model->works[down].node];
		if (piece->lanes[a->lane].device == piece->lanes[b->lane].device) {
			crossed_ns[up] += sign * span_overlap_ns(a_time, b_time);
			crossed_ns[down] += sign * span_overlap_ns(a_time, b_time);
		}
		if (a_time.end_ns <= b_time.end_ns)
			up = next_copy(piece, up + 1, WORK_UPLOAD);
		else
			down = next_copy(piece, down + 1, WORK_DOWNLOAD);
	}
}

int64_t replay_changed(struct plan *plan)
{
	int64_t end_ns = replay(plan);
	const struct piece *piece = plan->model->piece;
	if (next_copy(piece, 0, WORK_DOWNLOAD) == piece->work_count)
		return end_ns;
	g_autofree int64_t *crossed_ns = g_new0(int64_t, piece->work_count);
	add_crossings(plan, -1, crossed_ns);
	add_crossings(plan, 1, crossed_ns);
	bool slowed = false;
	for (uint32_t i = 0; i < piece->work_count; i++) {
		if (crossed_ns[i] <= 0)
			continue;
		double slowdown = both_ways_slowdown(work_device(piece, &piece->works[i]));
		plan->cost_ns[plan->model->works[i].node] +=
			(int64_t)(slowdown * (double)crossed_ns[i]);
		slowed |= slowdown > 0;
	}
	return slowed ? replay(plan) : end_ns;
}

void add_critical_path(const struct plan *plan, int64_t parts_ns[PART_COUNT])
{
	const struct model *model = plan->model;
	uint32_t node = 0;
	for (uint32_t i = 1; i < model->nodes.count; i++)
		if (plan->times[i].end_ns >= plan->times[node].end_ns)
			node = i;
	for (int64_t now_ns = plan->times[node].end_ns; node != 0;) {
		int64_t start_ns = plan->times[node].start_ns;
		parts_ns[model->nodes.at[node].part] += now_ns - start_ns;
		struct edge cause = { 0 };
		FOR_EACH_EDGE(model, node, edge)
		if (allowed_ns(plan, edge) == start_ns)
			cause = model->edges.at[edge];
		node = cause.from;
		now_ns = MIN(start_ns, plan->times[node].end_ns);
		parts_ns[cause.kind == EDGE_HOST ? PART_HOST : PART_LATENCY] += start_ns - now_ns;
	}
}
