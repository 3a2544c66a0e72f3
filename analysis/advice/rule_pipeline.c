/* pipeline-copies: uploads, kernels and downloads that take turns in one stream. */
#include "analysis/advice/pipeline.h"
#include "analysis/advice/rules.h"
#include "analysis/base/units.h"

#define MOST_STREAMS 16
/* Twice the streams must take this much off the time to be worth having. */
#define WORTH_DOUBLING 0.08

/* Consecutive works of one stream: one or more rounds of uploads, kernels and downloads. */
struct run {
	uint32_t first, end;
	int64_t rounds;
	int64_t time_ns[ENGINE_COUNT], count[ENGINE_COUNT]; /* by enum work_kind */
};

static int stage_of(const struct work *work)
{
	if (work->step >= EARLIER || work->in_graph)
		return -1;
	if (work_crosses_link(work))
		return !work->pinned		   ? -1
		       : work->kind == WORK_UPLOAD ? STAGE_UPLOAD
						   : STAGE_DOWNLOAD;
	return work->kind == WORK_KERNEL || work->kind == WORK_LOCAL ? STAGE_COMPUTE : -1;
}

static unsigned engine_of(const struct work *work)
{
	return work_crosses_link(work) ? work->kind : WORK_KERNEL;
}

/* Whether the host waited, or worked, between issuing a work and issuing the next. */
static bool host_between(const struct model *model, uint32_t index, bool counting_waits)
{
	const struct work *works = model->piece->works;
	if (works[index].step >= EARLIER || works[index + 1].step >= EARLIER)
		return true;
	for (uint32_t step = works[index].step; step < works[index + 1].step; step++)
		if ((counting_waits && model->steps[step].wait_edge != NONE) ||
		    model->piece->steps[step].kind == STEP_CPU_WORK ||
		    gap_before_ns(model, step + 1) >= HOST_WORK_NS)
			return true;
	return false;
}

static struct run find_run(const struct plan *plan, uint32_t first)
{
	const struct piece *piece = plan->model->piece;
	struct run run = { first, first, 1 };
	for (int stage = 0; run.end < piece->work_count; run.end++) {
		const struct work *work = &piece->works[run.end];
		int next = stage_of(work);
		if (next < 0 || work->lane != piece->works[first].lane ||
		    (run.end > first && host_between(plan->model, run.end - 1, next < stage)))
			break;
		run.rounds += next < stage;
		stage = next;
		run.time_ns[engine_of(work)] += plan->cost_ns[plan->model->works[run.end].node];
		run.count[engine_of(work)]++;
	}
	return run;
}

/* Work of another stream that was issued right beside it shows a pipeline that already exists. */
static bool stands_alone(const struct model *model, const struct run *run)
{
	const struct piece *piece = model->piece;
	uint32_t lane = piece->works[run->first].lane;
	if (run->first > 0 && piece->works[run->first - 1].lane != lane &&
	    !host_between(model, run->first - 1, true))
		return false;
	return run->end == piece->work_count || piece->works[run->end].lane == lane ||
	       host_between(model, run->end - 1, true);
}

static int64_t pipelined_ns(const struct model *model, const struct run *run,
			    const struct device *device, int64_t streams)
{
	int64_t splits = (streams + run->rounds - 1) / run->rounds;
	struct pipeline pipeline = { .chunks = splits * run->rounds, .streams = streams };
	for (int stage = 0; stage < STAGE_COUNT; stage++) {
		static const enum work_kind kinds[] = { WORK_UPLOAD, WORK_KERNEL, WORK_DOWNLOAD };
		enum work_kind kind = kinds[stage];
		enum latency gap = kind == WORK_KERNEL ? LATENCY_NEXT_KERNEL : LATENCY_NEXT_COPY;
		int64_t gaps_ns = (splits - 1) * run->count[kind] * model->latency_ns[gap];
		pipeline.chunk_ns[stage] =
			(double)(run->time_ns[kind] + gaps_ns) / (double)pipeline.chunks;
		pipeline.issue_ns +=
			(double)(run->count[kind] * model->issue_ns) / (double)run->rounds;
		/* One engine serves the two directions in turn. */
		pipeline.crossing_speed[stage] = kind == WORK_KERNEL ? 1
						 : copy_engines(model->piece, device) > 1
							 ? crossing_speed(device, kind)
							 : 0.5;
	}
	return pipeline_ns(&pipeline);
}

static void scale(struct plan *plan, const struct run *run, unsigned engine, int64_t time_ns)
{
	double factor = (double)time_ns / (double)MAX(run->time_ns[engine], 1);
	for (uint32_t i = run->first; i < run->end; i++) {
		int64_t *cost_ns = &plan->cost_ns[plan->model->works[i].node];
		if (engine_of(&plan->model->piece->works[i]) == engine)
			*cost_ns = (int64_t)((double)*cost_ns * factor + 0.5);
	}
}

/* The works keep their order; what is hidden comes off the stages, shortest first. */
static void hide(struct plan *plan, const struct run *run, int64_t hidden_ns)
{
	bool done[ENGINE_COUNT] = { false };
	for (int round = 0; round < ENGINE_COUNT; round++) {
		unsigned shortest = ENGINE_COUNT;
		for (unsigned i = 0; i < ENGINE_COUNT; i++)
			if (!done[i] &&
			    (shortest == ENGINE_COUNT || run->time_ns[i] < run->time_ns[shortest]))
				shortest = i;
		int64_t part_ns = MIN(hidden_ns, run->time_ns[shortest]);
		scale(plan, run, shortest, run->time_ns[shortest] - part_ns);
		hidden_ns -= part_ns;
		done[shortest] = true;
	}
}

/* A trace of one stream cannot show the link's rate in both directions at once. */
static enum rate_source source_of_rates(const struct piece *piece, const struct run *run,
					const struct device *device)
{
	int64_t up_ns = run->time_ns[WORK_UPLOAD], down_ns = run->time_ns[WORK_DOWNLOAD];
	if (copy_engines(piece, device) < 2 || 100 * MIN(up_ns, down_ns) <= MAX(up_ns, down_ns))
		return RATE_TRACE;
	return device->calibration[CALIBRATION_BOTH_WAYS] > 0 ? RATE_CALIBRATION : RATE_NOMINAL;
}

static void pipeline_run(struct plan *plan, const struct run *run, int64_t kernels_before_ns,
			 struct evidence *evidence)
{
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	const struct device *device = work_device(piece, &piece->works[run->first]);
	if (device->integrated || copy_engines(piece, device) == 0 || !stands_alone(model, run))
		return;
	int64_t serial_ns =
		run->time_ns[WORK_KERNEL] + run->time_ns[WORK_UPLOAD] + run->time_ns[WORK_DOWNLOAD];
	int64_t streams = 2, best_ns = pipelined_ns(model, run, device, streams);
	for (; streams < MOST_STREAMS; streams *= 2) {
		int64_t next_ns = pipelined_ns(model, run, device, 2 * streams);
		if ((double)next_ns > (1 - WORTH_DOUBLING) * (double)best_ns)
			break;
		best_ns = next_ns;
	}
	/* Too many kernels to split: then send the input while the round before it computes. */
	int64_t ahead_ns = MIN(run->time_ns[WORK_UPLOAD], kernels_before_ns);
	if (run->count[WORK_KERNEL] > MOST_STREAMS * run->rounds && ahead_ns > 0) {
		scale(plan, run, WORK_UPLOAD, run->time_ns[WORK_UPLOAD] - ahead_ns);
		streams = 2;
	} else if (best_ns < serial_ns) {
		hide(plan, run, serial_ns - best_ns);
	} else {
		return;
	}
	evidence->streams = MAX(evidence->streams, streams);
	cite_rate(evidence, (struct rate){ .source = source_of_rates(piece, run, device) });
	for (uint32_t i = run->first; i < run->end; i++) {
		const struct work *work = &piece->works[i];
		if (work_crosses_link(work))
			cite_work(evidence, piece, work);
		else if (work->kind == WORK_KERNEL)
			leader_add(&evidence->kernel, work->name, span_ns(work->time));
	}
}

static void pipeline_copies(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	(void)rates;
	const struct piece *piece = plan->model->piece;
	uint32_t first = 0;
	while (first < piece->work_count && !piece->works[first].pinned)
		first++;
	if (first == piece->work_count)
		return;
	int64_t kernels_before_ns = 0;
	for (first = 0; first < piece->work_count;) {
		struct run run = find_run(plan, first);
		if (run.count[WORK_KERNEL] > 0 &&
		    run.count[WORK_UPLOAD] + run.count[WORK_DOWNLOAD] > 0)
			pipeline_run(plan, &run, kernels_before_ns, evidence);
		if (run.count[WORK_KERNEL] > 0)
			kernels_before_ns = run.time_ns[WORK_KERNEL];
		first = MAX(run.end, first + 1);
	}
}

static void describe(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "%s moved %s in %s, in turn with the kernels of one stream",
			       counted_text(evidence->count, "copy", "copies").text,
			       bytes_text(evidence->bytes).text,
			       duration_text(evidence->time_ns).text);
}

const struct rule pipeline_copies_rule = {
	.name = "pipeline-copies",
	.title = "Pipeline copies and kernels",
	.change =
		"Cut the data into chunks, and issue each chunk's cudaMemcpyAsync and kernels in "
		"a stream of its own. In PyTorch: send the next batch with non_blocking=True in a "
		"second torch.cuda.Stream.",
	.assumes = "The chunks or batches are independent.",
	.apply = pipeline_copies,
	.describe = describe,
};
