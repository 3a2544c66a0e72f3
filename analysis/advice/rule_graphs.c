/* use-graphs: launches that repeat, and cost more than the GPU takes to run them. */
#include "analysis/advice/rules.h"
#include "analysis/base/capped.h"
#include "analysis/base/units.h"

#define LEAST_NODES 8
/* A kernel that a piece launches this often is in a loop. */
#define REPEATED 3
#define NAME_SLOTS 4096

static const struct work *node_of(const struct model *model, uint32_t index)
{
	const struct step *step = &model->piece->steps[index];
	if (step->work_count != 1 || step->blocking || span_ns(step->time) >= HOST_WORK_NS)
		return NULL;
	const struct work *work = &model->piece->works[step->first_work];
	return work->in_graph || work->kind == WORK_PREFETCH || work_crosses_link(work) ? NULL
											: work;
}

/* Queries, events, and calls that came to nothing, such as a memset of no bytes. */
static bool passes_into_graph(const struct step *step)
{
	return step->kind == CALL_OTHER || (call_issues_work(step->kind) && step->work_count == 0 &&
					    !step->blocking && span_ns(step->time) < HOST_WORK_NS);
}

struct sequence {
	uint32_t last; /* step */
	int64_t nodes, repeated;
};

static struct sequence find_sequence(const struct model *model, uint32_t first,
				     const uint8_t *launches)
{
	struct sequence sequence = { first };
	for (uint32_t step = first; step != NONE; step = model->steps[step].next) {
		const struct work *work = node_of(model, step);
		if (step != first && gap_before_ns(model, step) >= HOST_WORK_NS)
			break;
		if (!work && !passes_into_graph(&model->piece->steps[step]))
			break;
		if (!work)
			continue;
		sequence.last = step;
		sequence.nodes++;
		sequence.repeated += launches[work->name % NAME_SLOTS] >= REPEATED;
	}
	return sequence;
}

struct graph_costs {
	int64_t launch_ns, issue_node_ns, gap_ns, build_node_ns;
	enum rate_source source;
};

static struct graph_costs costs_on(const struct model *model, const struct device *device)
{
	const uint64_t *measured = device->calibration;
	if (measured[CALIBRATION_GRAPH_LAUNCH] == 0)
		return (struct graph_costs){ model->issue_ns, 0,
					     model->latency_ns[LATENCY_NEXT_KERNEL], 0,
					     RATE_TRACE };
	/* Of the time that an empty node takes, the part that a trace counts as the kernel's own.
	 */
	uint64_t own_ns =
		MIN(measured[CALIBRATION_EMPTY_KERNEL], measured[CALIBRATION_GRAPH_RUN_NODE]);
	return (struct graph_costs){
		(int64_t)MIN(measured[CALIBRATION_GRAPH_LAUNCH], HOST_WORK_NS),
		(int64_t)MIN(measured[CALIBRATION_GRAPH_ISSUE_NODE], HOST_WORK_NS),
		(int64_t)MIN(measured[CALIBRATION_GRAPH_RUN_NODE] - own_ns, HOST_WORK_NS),
		(int64_t)MIN(measured[CALIBRATION_GRAPH_BUILD_NODE], HOST_WORK_NS),
		RATE_CALIBRATION,
	};
}

/* It is the number of launches that costs here, however long their work runs. */
static void cite_launch(struct evidence *evidence, const struct piece *piece,
			const struct work *work)
{
	cite(evidence, range_of_scope(piece->catalog, work->scope), work->bytes, 0);
	add_capped(&evidence->time_ns, span_ns(work->time));
	if (work->kind == WORK_KERNEL)
		leader_add(&evidence->kernel, work->name, 0);
}

static void make_graph(struct plan *plan, uint32_t first, struct sequence sequence,
		       struct evidence *evidence)
{
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	struct graph_costs costs = costs_on(model, work_device(piece, node_of(model, first)));
	for (uint32_t step = first;; step = model->steps[step].next) {
		unblock(plan, step, 0);
		if (step != first)
			shorten(&plan->lag_ns[model->steps[step].gap_edge], 0);
		const struct work *work = node_of(model, step);
		if (work) {
			FOR_EACH_EDGE(model, model->works[work - piece->works].gate, edge)
			{
				if (model->edges.at[edge].kind != EDGE_ISSUE && step != first &&
				    plan->lag_ns[edge] >= 0)
					plan->lag_ns[edge] = costs.gap_ns;
			}
			cite_launch(evidence, piece, work);
		}
		if (step == sequence.last)
			break;
	}
	plan->cost_ns[model->steps[first].call] =
		costs.launch_ns + sequence.nodes * costs.issue_node_ns;
	evidence->setup_ns = MAX(evidence->setup_ns, sequence.nodes * costs.build_node_ns);
	evidence->rates = MAX(evidence->rates, costs.source);
}

static void use_graphs(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	(void)rates;
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	uint8_t launches[NAME_SLOTS] = { 0 };
	for (uint32_t i = 0; i < piece->work_count; i++) {
		uint8_t *count = &launches[piece->works[i].name % NAME_SLOTS];
		*count = (uint8_t)MIN(*count + 1, REPEATED);
	}
	g_autofree bool *taken = g_new0(bool, piece->step_count);
	for (uint32_t first = 0; first < piece->step_count; first++) {
		if (taken[first] || !node_of(model, first))
			continue;
		struct sequence sequence = find_sequence(model, first, launches);
		for (uint32_t step = first; step != sequence.last; step = model->steps[step].next)
			taken[model->steps[step].next] = true;
		if (sequence.nodes >= LEAST_NODES && 2 * sequence.repeated > sequence.nodes)
			make_graph(plan, first, sequence, evidence);
	}
}

static void describe(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "%s of %s on average were launched one by one",
			       counted_text(evidence->count, "operation", "operations").text,
			       duration_text(evidence->time_ns / evidence->count).text);
}

const struct rule use_graphs_rule = {
	.name = "use-graphs",
	.title = "Launch the repeated kernels as a graph",
	.change = "Capture the sequence once with cudaStreamBeginCapture, and run it with "
		  "cudaGraphLaunch. In PyTorch: torch.cuda.graph, or torch.compile with "
		  "mode=\"reduce-overhead\".",
	.assumes = "The sequence repeats with the same shapes and addresses.",
	.apply = use_graphs,
	.describe = describe,
};
