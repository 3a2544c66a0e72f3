#include "analysis/advice/what_if.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/metrics/selector.h"

enum verdict {
	UNASKED,
	MATCHES,
	DIFFERS
};

struct what_if {
	const struct catalog *catalog;
	struct question *question;
	/* By term, for the kinds that need them: */
	bool *selected[MAX_TERMS];  /* by scope, or by stack */
	GArray *kernels[MAX_TERMS]; /* an enum verdict in a byte, by name */
};

/* As the report prints the site, or with more of the file's path. */
static bool is_place(const struct frame *frame, const char *wanted)
{
	if (!frame || !frame->function)
		return false;
	g_autofree char *place = frame_place(frame);
	g_autofree char *whole = g_strdup_printf("/%s:%u", frame->file ?: "", frame->line);
	g_autofree char *end = g_strconcat("/", wanted, NULL);
	return g_str_equal(place, wanted) || (frame->file && g_str_has_suffix(whole, end));
}

static bool *select_stacks(const struct stacks *stacks, const char *wanted)
{
	bool *selected = g_new0(bool, stacks_count(stacks));
	for (uint32_t i = 1; i < stacks_count(stacks); i++) {
		struct stack stack = stacks_get(stacks, i);
		selected[i] = selected[stack.parent] ||
			      is_place(stacks_frame(stacks, stack.frame), wanted);
	}
	return selected;
}

struct what_if *what_if_new(const struct catalog *catalog, const char *text)
{
	struct what_if *what_if = g_new0(struct what_if, 1);
	what_if->catalog = catalog;
	what_if->question = question_parse(text, NULL);
	for (unsigned i = 0; i < what_if->question->count; i++) {
		const struct term *term = &what_if->question->terms[i];
		if (term->kind == SUBJECT_KERNEL) {
			what_if->kernels[i] = g_array_new(false, true, sizeof(uint8_t));
		} else if (term->kind == SUBJECT_SITE) {
			what_if->selected[i] = select_stacks(catalog->stacks, term->pattern);
		} else if (term->kind == SUBJECT_RANGE) {
			what_if->selected[i] = g_new0(bool, scopes_count(catalog->scopes));
			select_scopes(catalog, term->pattern, what_if->selected[i]);
		}
	}
	return what_if;
}

void what_if_free(struct what_if *what_if)
{
	for (unsigned i = 0; i < what_if->question->count; i++) {
		g_free(what_if->selected[i]);
		g_clear_pointer(&what_if->kernels[i], g_array_unref);
	}
	question_free(what_if->question);
	g_free(what_if);
}

static bool names_kernel(struct what_if *what_if, unsigned term, uint32_t name)
{
	GArray *known = what_if->kernels[term];
	if (name >= known->len)
		g_array_set_size(known, name + 1);
	uint8_t *verdict = &g_array_index(known, uint8_t, name);
	if (*verdict == UNASKED)
		*verdict = kernel_name_matches(what_if->question->terms[term].pattern,
					       names_text(what_if->catalog->names, name) ?: "")
				   ? MATCHES
				   : DIFFERS;
	return *verdict == MATCHES;
}

static bool concerns(struct what_if *what_if, unsigned term, const struct gpu_op *op)
{
	switch (what_if->question->terms[term].kind) {
	case SUBJECT_KERNEL:
		return gpu_op_is_kernel(op) && names_kernel(what_if, term, op->name);
	case SUBJECT_RANGE:
		return what_if->selected[term][op->scope];
	case SUBJECT_SITE:
		return what_if->selected[term][op->stack];
	case SUBJECT_LINK:
		return gpu_op_uses_link(op) || op->kind == GPU_OP_PREFETCH;
	case SUBJECT_COMM:
		return op->kind == GPU_OP_COMMUNICATION;
	default:
		return false;
	}
}

static void speed_up(int64_t *time_ns, double factor)
{
	*time_ns = rounded((double)*time_ns / factor);
}

/* A pageable copy is also the time in which its call moves the data through the driver's buffer. */
static void speed_up_gpu_op(struct scenario *scenario, uint32_t gpu, double factor)
{
	const struct model *model = scenario->model;
	const struct gpu_op *op = &model->segment->gpu_ops[gpu];
	struct gpu_nodes nodes = model->gpu[gpu];
	speed_up(&scenario->cost_ns[nodes.node], factor);
	if (!op->pageable)
		return;
	if (nodes.entry != nodes.node)
		speed_up(&scenario->cost_ns[nodes.entry], factor);
	if (op->host_op >= EARLIER || model->segment->host_ops[op->host_op].first_gpu_op != gpu)
		return;
	struct host_nodes call = model->host[op->host_op];
	speed_up(&scenario->cost_ns[call.call], factor);
	if (call.end != call.call)
		speed_up(&scenario->cost_ns[call.end], factor);
}

/* The time between calls and in them, but not that of copying, or of a wait for the GPU. */
static void speed_up_host(struct scenario *scenario, double factor)
{
	const struct model *model = scenario->model;
	for (uint32_t i = 0; i < model->edges.count; i++)
		if (model->edges.at[i].kind == EDGE_HOST && scenario->lag_ns[i] > 0)
			speed_up(&scenario->lag_ns[i], factor);
	for (uint32_t i = 0; i < model->segment->host_op_count; i++) {
		struct host_nodes nodes = model->host[i];
		bool waits = model->segment->host_ops[i].kind == CALL_WAIT;
		if (model->nodes.at[nodes.call].part == PATH_COPY ||
		    (waits && scenario->cost_ns[nodes.call] > model->issue_ns))
			continue;
		speed_up(&scenario->cost_ns[nodes.call], factor);
		if (!waits && nodes.end != nodes.call && !nodes.maps_pages)
			speed_up(&scenario->cost_ns[nodes.end], factor);
	}
}

void what_if_apply(struct what_if *what_if, struct scenario *scenario, struct answer *answer)
{
	const struct question *question = what_if->question;
	const struct segment *segment = scenario->model->segment;
	for (uint32_t gpu = 0; gpu < segment->gpu_op_count; gpu++) {
		const struct gpu_op *op = &segment->gpu_ops[gpu];
		bool changed = false, by_link = false;
		for (unsigned i = 0; i < question->count; i++) {
			if (!concerns(what_if, i, op))
				continue;
			speed_up_gpu_op(scenario, gpu, question->terms[i].factor);
			answer->matched_terms |= INT64_C(1) << i;
			by_link |= question->terms[i].kind == SUBJECT_LINK;
			changed = true;
		}
		answer->count += changed && !op->continued;
		add_capped(&answer->time_ns, changed ? span_ns(op->time) : 0);
		if (changed && op->kind == GPU_OP_COMMUNICATION)
			add_capped(&answer->comm_ns, span_ns(op->time));
		add_capped(&answer->pageable_ns, by_link && op->pageable ? span_ns(op->time) : 0);
	}
	for (unsigned i = 0; i < question->count; i++) {
		if (question->terms[i].kind == SUBJECT_HOST) {
			speed_up_host(scenario, question->terms[i].factor);
			answer->matched_terms |= INT64_C(1) << i;
		}
	}
}

void answer_merge(struct answer *answer, const struct answer *other)
{
	add_capped(&answer->count, MAX(other->count, 0));
	add_capped(&answer->time_ns, MAX(other->time_ns, 0));
	add_capped(&answer->pageable_ns, MAX(other->pageable_ns, 0));
	add_capped(&answer->comm_ns, MAX(other->comm_ns, 0));
	answer->matched_terms |= other->matched_terms;
}
