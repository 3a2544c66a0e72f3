#include "analysis/advice/replay.h"

#include <string.h>

#include "analysis/advice/rates.h"

/* Costs have settled when they change by one part in this many of the whole time. */
#define SETTLED_PARTS 500
#define MOST_ROUNDS 16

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

/* Adds to each copy's entry the time for which it crosses copies the other way. */
static void add_crossings(const struct plan *plan, bool as_seen, int64_t *crossed_ns)
{
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	uint32_t up = next_copy(piece, 0, WORK_UPLOAD), down = next_copy(piece, 0, WORK_DOWNLOAD);
	while (up < piece->work_count && down < piece->work_count) {
		const struct work *a = &piece->works[up], *b = &piece->works[down];
		struct span a_time = as_seen ? a->time : plan->times[model->works[up].node];
		struct span b_time = as_seen ? b->time : plan->times[model->works[down].node];
		if (piece->lanes[a->lane].device == piece->lanes[b->lane].device) {
			crossed_ns[up] += span_overlap_ns(a_time, b_time);
			crossed_ns[down] += span_overlap_ns(a_time, b_time);
		}
		if (a_time.end_ns <= b_time.end_ns)
			up = next_copy(piece, up + 1, WORK_UPLOAD);
		else
			down = next_copy(piece, down + 1, WORK_DOWNLOAD);
	}
}

static bool crossing_costs(const struct piece *piece)
{
	uint32_t down = next_copy(piece, 0, WORK_DOWNLOAD);
	return down < piece->work_count &&
	       work_device(piece, &piece->works[down])->calibration[CALIBRATION_BOTH_WAYS] > 0;
}

/*
 * Makes each copy pay for the crossing that the last replay gave it, beyond what `paid_ns` says is
 * in its cost. Returns the sum of the changes.
 */
static int64_t charge_crossings(struct plan *plan, int64_t *paid_ns)
{
	const struct piece *piece = plan->model->piece;
	g_autofree int64_t *crossed_ns = g_new0(int64_t, piece->work_count);
	add_crossings(plan, false, crossed_ns);
	int64_t change_ns = 0;
	for (uint32_t i = 0; i < piece->work_count; i++) {
		if (crossed_ns[i] == paid_ns[i])
			continue;
		const struct work *work = &piece->works[i];
		double lost = 1 - crossing_speed(work_device(piece, work), work->kind);
		int64_t *cost_ns = &plan->cost_ns[plan->model->works[i].node];
		int64_t more_ns =
			MAX((int64_t)(lost * (double)(crossed_ns[i] - paid_ns[i])), -*cost_ns);
		*cost_ns += more_ns;
		paid_ns[i] = crossed_ns[i];
		change_ns += ABS(more_ns);
	}
	return change_ns;
}

/* A copy that is slowed crosses others for longer, so this repeats until the costs settle. */
int64_t replay_changed(struct plan *plan)
{
	int64_t end_ns = replay(plan);
	const struct model *model = plan->model;
	if (!crossing_costs(model->piece))
		return end_ns;
	g_autofree int64_t *paid_ns = g_new0(int64_t, model->piece->work_count);
	add_crossings(plan, true, paid_ns);
	for (uint32_t i = 0; i < model->piece->work_count; i++)
		if (plan->cost_ns[model->works[i].node] != model->cost_ns.at[model->works[i].node])
			paid_ns[i] = 0;
	for (int round = 0;
	     round < MOST_ROUNDS && charge_crossings(plan, paid_ns) > end_ns / SETTLED_PARTS;
	     round++)
		end_ns = replay(plan);
	return end_ns;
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
