#include "analysis/advice/latency.h"

#include <stdlib.h>

#include "analysis/base/compare.h"

#define ISSUE_SAMPLES 63
/* A longer delay has a cause that the model lacks. It is left out, so the replay falls short. */
#define MAX_LATENCY_NS 1000000

static int compare_ns(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t typical_issue_ns(const struct piece *piece)
{
	int64_t samples[ISSUE_SAMPLES];
	size_t count = 0;
	uint32_t stride = piece->step_count / ISSUE_SAMPLES + 1;
	for (uint32_t i = 0; i < piece->step_count && count < ISSUE_SAMPLES; i++) {
		const struct step *step = &piece->steps[i];
		if (step->work_count == 1 && !step->blocking) {
			samples[count++] = span_ns(step->time);
			i += stride - 1;
		}
	}
	qsort(samples, count, sizeof(*samples), compare_ns);
	return count ? samples[(count - 1) / 2] : 0;
}

/* Each node gives one sample, for the edge that held it up by the latencies known so far. */
static void estimate(struct model *model)
{
	int64_t sums[LATENCY_COUNT + 1] = { 0 }, counts[LATENCY_COUNT + 1] = { 0 };
	const struct node *nodes = model->nodes.at;
	for (uint32_t node = 1; node < model->nodes.count; node++) {
		int64_t ready_ns = INT64_MIN, delay_ns = 0;
		unsigned class = LATENCY_NONE;
		FOR_EACH_EDGE(model, node, i)
		{
			struct edge edge = model->edges.at[i];
			int64_t end_ns = nodes[edge.from].seen.end_ns;
			int64_t lag_ns = edge.latency == LATENCY_NONE
						 ? model->lag_ns.at[i]
						 : model->latency_ns[edge.latency];
			if (end_ns + lag_ns >= ready_ns) {
				ready_ns = end_ns + lag_ns;
				class = edge.latency;
				delay_ns = nodes[node].seen.start_ns - end_ns;
			}
		}
		if (delay_ns <= MAX_LATENCY_NS) {
			sums[class] += delay_ns;
			counts[class]++;
		}
	}
	/* A class that never held anything up borrows the least of those that did. */
	int64_t least_ns = MAX_LATENCY_NS + 1;
	for (int i = 0; i < LATENCY_COUNT; i++) {
		model->latency_ns[i] = counts[i] ? (sums[i] + counts[i] / 2) / counts[i] : 0;
		if (counts[i])
			least_ns = MIN(least_ns, model->latency_ns[i]);
	}
	for (int i = 0; i < LATENCY_COUNT; i++)
		if (!counts[i])
			model->latency_ns[i] = least_ns > MAX_LATENCY_NS ? 0 : least_ns;
}

void measure_latencies(struct model *model)
{
	for (int i = 0; i < LATENCY_COUNT; i++)
		model->latency_ns[i] = 0;
	estimate(model);
	estimate(model);
	for (uint32_t i = 0; i < model->edges.count; i++)
		if (model->edges.at[i].latency != LATENCY_NONE)
			model->lag_ns.at[i] = model->latency_ns[model->edges.at[i].latency];
}
