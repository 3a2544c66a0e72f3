/* The rule for a GPU that idles while the host is outside CUDA, as when it loads input. */
#include "analysis/advice/input_gap.h"
#include "analysis/advice/needless_copies.h"

/*
 * A gap is left to overlap-cpu-gpu if moving the wait would hide half of it. After a read-back the
 * work cannot be done ahead until that is gone, so it is left to remove-sync from a fifth on.
 */
static bool is_left_to_wait(const struct model *model, struct host_gap gap)
{
	return gap_could_overlap(model, gap) &&
	       wait_before_ns(model, gap) >=
		       gap.time_ns / (gap_follows_read_back(model, gap) ? 5 : 2);
}

static void close_gaps(const struct rule_context *context, bool only_input,
		       struct evidence *evidence)
{
	const struct model *model = context->model;
	const struct segment *segment = context->segment;
	const struct host_op *ops = segment->host_ops;
	int64_t *cost_ns = context->scenario->cost_ns, *lag_ns = context->scenario->lag_ns;
	for (uint32_t i = 0; i < segment->host_op_count; i++) {
		int64_t idle_ns = model->host[i].idle_ns;
		if (!is_host_work(model, i, idle_ns) || gpu_op_after(model, i) == NONE ||
		    is_warm_up(model, i))
			continue;
		struct host_gap gap = host_gap_before(model, i);
		if (is_left_to_wait(model, gap) || gap_is_paging(segment, gap) ||
		    gap_serves_needless_copy(model, gap))
			continue;
		enum gap_purpose purpose = purpose_of_gap(model, gap);
		if (purpose == PURPOSE_OTHER && (only_input || is_framework_pause(model, i)))
			continue;
		evidence_add(evidence, gap.range ?: range_name(segment, ops[i].scope), 0, idle_ns);
		evidence_add_instance(evidence, ops[i].trace_start_ns, idle_ns);
		evidence_add_site(evidence, segment, ops[i].stack, idle_ns);
		evidence->at_most = true;
		add_capped(&evidence->input_ns, purpose != PURPOSE_OTHER ? idle_ns : 0);
		add_capped(&evidence->loader_ns, purpose == PURPOSE_DATA_LOADER ? idle_ns : 0);
		idle_ns = deduct(&lag_ns[model->host[i].gap_edge], idle_ns);
		for (uint32_t host = model->host[i].previous; host != gap.from;
		     host = model->host[host].previous) {
			idle_ns = deduct(&cost_ns[model->host[host].call], idle_ns);
			idle_ns = deduct(&lag_ns[model->host[host].gap_edge], idle_ns);
		}
	}
}

static void apply(const struct rule_context *context, struct evidence *evidence)
{
	close_gaps(context, false, evidence);
}

void close_input_gaps(const struct rule_context *context)
{
	close_gaps(context, true, &(struct evidence){ 0 });
}

static void describe(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "The GPU idled %s, for %s, while the host was outside CUDA",
			       counted_text(evidence->count, "time", "times").text,
			       duration_text(evidence->time_ns).text);
}

static const struct remedy for_other_work = {
	.change = "Shorten the host's work that precedes the call, move it to another thread, or "
		  "issue the GPU's next work before it.",
};

#define PREPARE_AHEAD "Prepare the next input ahead, in other threads or processes."

static const struct remedy for_input = {
	.change = PREPARE_AHEAD,
};

static const struct remedy for_loader = {
	.change = PREPARE_AHEAD,
	.in[FRAMEWORK_PYTORCH] = "raise the DataLoader's num_workers; set persistent_workers=True.",
};

static const struct remedy *fit_remedy(const struct evidence *evidence)
{
	if (evidence->input_ns <= evidence->time_ns / 2)
		return &for_other_work;
	return evidence->loader_ns > evidence->time_ns / 2 ? &for_loader : &for_input;
}

const struct rule feed_the_gpu_rule = {
	.name = "feed-the-gpu",
	.title = "Feed the GPU sooner",
	.fit_remedy = fit_remedy,
	.assumes = "That host time can be done ahead, and is not waiting for outside requests.",
	.apply = apply,
	.describe = describe,
	.site_verb = "comes before a call from",
	.reads_gaps = true,
};
