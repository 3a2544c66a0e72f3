/*
 * Rules about who waits for whom: leave-default-stream, remove-sync, overlap-cpu-gpu and
 * feed-the-gpu. The last three share out the waits and the host's time by what comes next.
 */
#include "analysis/advice/rules.h"
#include "analysis/base/units.h"

/* A download of at most this is a value that the host looks at, such as a loss. */
#define SCALAR_BYTES 64
#define WARM_UP_WORKS 16
#define STEPS_TO_SEARCH 64
#define WAIT_PER_HOST_WORK 5

static bool drop_legacy_edges(struct plan *plan, uint32_t node)
{
	bool dropped = false;
	FOR_EACH_EDGE(plan->model, node, edge)
	{
		if (plan->model->edges.at[edge].kind == EDGE_LEGACY) {
			plan->lag_ns[edge] = DROPPED;
			dropped = true;
		}
	}
	return dropped;
}

static void leave_default_stream(struct plan *plan, const struct rates *rates,
				 struct evidence *evidence)
{
	(void)rates;
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	for (uint32_t i = 0; i < piece->work_count; i++) {
		const struct work *work = &piece->works[i];
		if (piece->lanes[work->lane].kind != STREAM_LEGACY &&
		    (piece->lanes[work->lane].kind != STREAM_BLOCKING || evidence->count == 0))
			continue;
		if (drop_legacy_edges(plan, model->works[i].gate) &&
		    piece->lanes[work->lane].kind == STREAM_LEGACY)
			cite_work(evidence, piece, work);
	}
	for (uint32_t i = 0; evidence->count > 0 && i < piece->step_count; i++)
		if (model->steps[i].join != NONE)
			drop_legacy_edges(plan, model->steps[i].join);
}

static void describe_default_stream(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(
		text, "%s in the legacy default stream waited for other streams or threads",
		counted_text(evidence->count, "operation", "operations").text);
}

const struct rule leave_default_stream_rule = {
	.name = "leave-default-stream",
	.title = "Leave the default stream",
	.change = "Give that work a stream, create streams with cudaStreamNonBlocking, or compile "
		  "with --default-stream per-thread.",
	.assumes = "Nothing relies on the order that the default stream imposes.",
	.apply = leave_default_stream,
	.describe = describe_default_stream,
};

static bool fetches_data(const struct piece *piece, uint32_t work)
{
	return work != NONE && piece->works[work].kind == WORK_DOWNLOAD &&
	       piece->works[work].bytes > SCALAR_BYTES;
}

/* The work that a step is there to wait for; NONE if it is not a wait that could go. */
static uint32_t waits_for(const struct model *model, uint32_t index)
{
	const struct piece *piece = model->piece;
	const struct step *step = &piece->steps[index];
	if (model->steps[index].wait_edge == NONE || model->steps[index].maps_pages)
		return NONE;
	if (step->kind == CALL_WAIT)
		return fetches_data(piece, model->steps[index].prior_work)
			       ? NONE
			       : model->steps[index].prior_work;
	bool reads_scalar = step->kind == CALL_COPY && step->blocking && step->work_count == 1 &&
			    piece->works[step->first_work].kind == WORK_DOWNLOAD &&
			    !fetches_data(piece, step->first_work);
	return reads_scalar ? step->first_work : NONE;
}

/*
 * Whether host time before a step is work of its own. After a long wait that could go, a little of
 * it is only what a loop does between two rounds, and would hide behind the GPU without that wait.
 */
static bool is_host_work(const struct model *model, uint32_t step, int64_t time_ns)
{
	if (time_ns < HOST_WORK_NS)
		return false;
	const struct step *steps = model->piece->steps;
	for (int i = 0; i < STEPS_TO_SEARCH; i++) {
		step = model->steps[step].previous;
		if (step == NONE || steps[step].kind == CALL_LAUNCH ||
		    steps[step].kind == STEP_CPU_WORK)
			break;
		if (waits_for(model, step) != NONE &&
		    span_ns(steps[step].time) / WAIT_PER_HOST_WORK > time_ns)
			return false;
	}
	return true;
}

/* By step: the next that issues work, if only waits and events lie between; else NONE. */
static uint32_t *find_next_issues(const struct model *model)
{
	const struct piece *piece = model->piece;
	uint32_t *issues = g_new(uint32_t, piece->step_count);
	for (uint32_t i = piece->step_count; i-- > 0;) {
		uint32_t next = model->steps[i].next;
		issues[i] = NONE;
		if (next == NONE || is_host_work(model, next, gap_before_ns(model, next)))
			continue;
		if (piece->steps[next].work_count > 0)
			issues[i] = next;
		else if (piece->steps[next].kind == CALL_WAIT ||
			 piece->steps[next].kind == CALL_OTHER)
			issues[i] = issues[next];
	}
	return issues;
}

static void follow_also(struct plan *plan, uint32_t node, uint32_t earlier)
{
	if (earlier < node)
		plan->also_after[node] = earlier;
}

static void remove_sync(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	(void)rates;
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	g_autofree uint32_t *issues = find_next_issues(model);
	for (uint32_t i = 0; i < piece->step_count; i++) {
		uint32_t awaited = issues[i] == NONE ? NONE : waits_for(model, i);
		if (awaited == NONE)
			continue;
		const struct step *step = &piece->steps[i];
		unblock(plan, i, step->kind == CALL_WAIT ? 0 : model->issue_ns);
		/* An event keeps the order that the wait gave. */
		follow_also(plan, model->works[piece->steps[issues[i]].first_work].gate,
			    model->works[awaited].node);
		if (step->kind != CALL_WAIT)
			plan->cost_ns[model->works[awaited].gate] = 0;
		cite(evidence, range_of_scope(piece->catalog, step->scope), 0, span_ns(step->time));
		leader_add(&evidence->kernel, piece->works[awaited].name, span_ns(step->time));
	}
}

static void describe_sync(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "The host waited %s, for %s, only to issue more work",
			       counted_text(evidence->count, "time", "times").text,
			       duration_text(evidence->time_ns).text);
}

const struct rule remove_sync_rule = {
	.name = "remove-sync",
	.title = "Remove the waits between GPU operations",
	.change = "Wait once, at the end, and order streams with cudaStreamWaitEvent. In PyTorch: "
		  "keep .item(), .cpu() and synchronize() out of the loop.",
	.assumes = "The host needs no result of that work to issue the next.",
	.apply = remove_sync,
	.describe = describe_sync,
};

/* The host's own time between two calls, with any ranges of CPU work in it. */
struct stretch {
	uint32_t from; /* the call before it, or NONE */
	uint32_t range;
	int64_t time_ns;
	bool declared;
};

static struct stretch stretch_before(const struct model *model, uint32_t index)
{
	const struct piece *piece = model->piece;
	const struct step *step = &piece->steps[index];
	struct stretch stretch = { model->steps[index].previous, step->gap_range,
				   gap_before_ns(model, index) };
	for (int64_t longest_ns = stretch.time_ns;
	     stretch.from != NONE && piece->steps[stretch.from].kind == STEP_CPU_WORK;
	     stretch.from = model->steps[stretch.from].previous) {
		const struct step *work = &piece->steps[stretch.from];
		stretch.time_ns += span_ns(work->time) + gap_before_ns(model, stretch.from);
		stretch.declared = true;
		if (span_ns(work->time) > longest_ns) {
			longest_ns = span_ns(work->time);
			stretch.range = work->name;
		}
	}
	return stretch;
}

static uint32_t range_of_stretch(const struct piece *piece, struct stretch stretch, uint32_t index)
{
	return stretch.range ? stretch.range
			     : range_of_scope(piece->catalog, piece->steps[index].scope);
}

/* The first work that is issued at or soon after a step, or NONE. */
static uint32_t work_after(const struct model *model, uint32_t step)
{
	for (int i = 0; step != NONE && i < STEPS_TO_SEARCH; i++, step = model->steps[step].next)
		if (model->piece->steps[step].work_count > 0)
			return model->piece->steps[step].first_work;
	return NONE;
}

static bool is_paging(const struct piece *piece, struct stretch stretch, uint32_t index)
{
	int64_t end_ns = piece->steps[index].time.start_ns;
	return host_was_paging(piece, (struct span){ end_ns - stretch.time_ns, end_ns });
}

bool is_warm_up(const struct model *model, uint32_t step)
{
	const struct piece *piece = model->piece;
	uint32_t first = work_after(model, step);
	for (uint32_t i = first; i < piece->work_count && i - first < WARM_UP_WORKS; i++)
		if (piece->works[i].first_use)
			return true;
	return false;
}

/* Unless the program says otherwise, time next to a copy is spent on that copy's data. */
static bool could_overlap(const struct model *model, struct stretch stretch, uint32_t index)
{
	const struct piece *piece = model->piece;
	if (stretch.from == NONE || model->steps[stretch.from].wait_edge == NONE ||
	    piece->steps[stretch.from].kind == CALL_FREE)
		return false;
	if (stretch.declared)
		return piece->steps[stretch.from].kind == CALL_WAIT ||
		       (piece->steps[stretch.from].work_count == 1 &&
			piece->works[piece->steps[stretch.from].first_work].pinned);
	if (stretch.time_ns < HOST_WORK_NS || waits_for(model, stretch.from) == NONE)
		return false;
	uint32_t next = work_after(model, index);
	return next == NONE ||
	       (piece->works[next].kind != WORK_UPLOAD && !is_warm_up(model, index) &&
		is_host_work(model, index, stretch.time_ns));
}

static void overlap_cpu_gpu(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	(void)rates;
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	for (uint32_t i = 0; i < piece->step_count; i++) {
		if (piece->steps[i].kind == STEP_CPU_WORK)
			continue;
		struct stretch stretch = stretch_before(model, i);
		if (!could_overlap(model, stretch, i) || is_paging(piece, stretch, i))
			continue;
		/* The waits just before the host's work move to just after it. */
		uint32_t later = model->steps[i].call, step = stretch.from;
		do {
			unblock(plan, step, model->issue_ns);
			follow_also(plan, later, model->steps[step].join);
			later = model->steps[step].join;
			step = gap_before_ns(model, step) < HOST_WORK_NS
				       ? model->steps[step].previous
				       : NONE;
		} while (step != NONE && waits_for(model, step) != NONE &&
			 plan->lag_ns[model->steps[step].wait_edge] != DROPPED);
		cite(evidence, range_of_stretch(piece, stretch, i), 0, stretch.time_ns);
	}
}

static void describe_overlap(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text,
			       "The host first waited for the GPU and then worked, %s, for %s",
			       counted_text(evidence->count, "time", "times").text,
			       duration_text(evidence->time_ns).text);
}

const struct rule overlap_cpu_gpu_rule = {
	.name = "overlap-cpu-gpu",
	.title = "Let the CPU work while the GPU does",
	.change =
		"Issue the GPU's work asynchronously, do the CPU's, and only then wait or join the "
		"thread. In PyTorch: move .item() or synchronize() after the CPU's work.",
	.assumes = "That CPU work needs no result of the GPU work before it.",
	.apply = overlap_cpu_gpu,
	.describe = describe_overlap,
	.reads_gaps = true,
};

/* Whether moving the wait would hide at least half of the stretch. */
static bool overlap_would_do(const struct model *model, struct stretch stretch, uint32_t index)
{
	return could_overlap(model, stretch, index) &&
	       span_ns(model->piece->steps[stretch.from].time) >= stretch.time_ns / 2;
}

static int64_t take(int64_t *time_ns, int64_t wanted_ns)
{
	int64_t taken_ns = CLAMP(*time_ns, 0, wanted_ns);
	*time_ns -= taken_ns;
	return wanted_ns - taken_ns;
}

static void feed_the_gpu(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	(void)rates;
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	for (uint32_t i = 0; i < piece->step_count; i++) {
		int64_t idle_ns = model->steps[i].idle_ns;
		if (!is_host_work(model, i, idle_ns) || work_after(model, i) == NONE ||
		    is_warm_up(model, i))
			continue;
		struct stretch stretch = stretch_before(model, i);
		if (overlap_would_do(model, stretch, i) || is_paging(piece, stretch, i))
			continue;
		cite(evidence, range_of_stretch(piece, stretch, i), 0, idle_ns);
		evidence->at_most = true;
		idle_ns = take(&plan->lag_ns[model->steps[i].gap_edge], idle_ns);
		for (uint32_t step = model->steps[i].previous; step != stretch.from;
		     step = model->steps[step].previous) {
			idle_ns = take(&plan->cost_ns[model->steps[step].call], idle_ns);
			idle_ns = take(&plan->lag_ns[model->steps[step].gap_edge], idle_ns);
		}
	}
}

static void describe_feed(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "The GPU idled %s, for %s, while the host was outside CUDA",
			       counted_text(evidence->count, "time", "times").text,
			       duration_text(evidence->time_ns).text);
}

const struct rule feed_the_gpu_rule = {
	.name = "feed-the-gpu",
	.title = "Feed the GPU sooner",
	.change =
		"Prepare the next input ahead, in other threads or processes. In PyTorch: give the "
		"DataLoader num_workers and persistent_workers=True.",
	.assumes = "That host time can be done ahead, and is not waiting for outside requests.",
	.apply = feed_the_gpu,
	.describe = describe_feed,
	.reads_gaps = true,
};
