#include "analysis/advice/needless_copies.h"

#include "analysis/advice/ranking.h"
#include "analysis/base/pair_table.h"
#include "analysis/model/warm_host.h"

/* Host time up to this long between two calls from one line is a library's work for the second. */
#define DISPATCH_NS 200000
/* How fast one thread is taken to stage data, and how slowly it may. */
#define STAGING_BYTES_PER_NS 8
#define SLOWEST_STAGING_BYTES_PER_NS 2
#define CALLS_TO_SEARCH 32

static uint32_t site_of(const struct segment *segment, uint32_t host)
{
	return stacks_get(segment->catalog->stacks, segment->host_ops[host].stack).site;
}

static bool shares_line(const struct model *model, uint32_t host)
{
	uint32_t previous = model->host[host].previous, site = site_of(model->segment, host);
	return site && previous != NONE && site == site_of(model->segment, previous);
}

static bool continues_line(const struct model *model, uint32_t host)
{
	return shares_line(model, host) && gap_before_ns(model, host) <= DISPATCH_NS;
}

/* A framework's own threads, such as those on which JAX copies, have no site. */
static bool is_by_helper(const struct segment *segment, uint32_t host)
{
	return segment->process->has_stacks && !site_of(segment, host);
}

/* Marks the events and host functions with which a helper thread orders its copy. */
static void mark_helpers_calls(const struct model *model, uint32_t copy, bool *removed)
{
	const struct host_op *ops = model->segment->host_ops;
	for (int forward = 0; forward < 2; forward++) {
		uint32_t host = copy;
		for (int i = 0; i < CALLS_TO_SEARCH; i++) {
			host = forward ? model->host[host].next : model->host[host].previous;
			if (host == NONE || ops[host].kind != CALL_OTHER ||
			    !is_by_helper(model->segment, host))
				break;
			removed[host] = true;
		}
	}
}

/* Before a helper's upload may lie the program's own work; before its download, only its waking. */
static bool is_hand_over(const struct model *model, uint32_t host, bool follows_removed)
{
	if (!is_by_helper(model->segment, host))
		return false;
	if (follows_removed || gap_before_ns(model, host) <= DISPATCH_NS)
		return true;
	uint32_t next = gpu_op_after(model, host);
	return next != NONE && model->segment->gpu_ops[next].kind == GPU_OP_D2H;
}

/* Takes out the marked calls, and the library's time before, between and after them. */
static void remove_calls(struct scenario *scenario, const bool *removed)
{
	const struct model *model = scenario->model;
	const struct segment *segment = model->segment;
	for (uint32_t i = 0; i < segment->host_op_count; i++) {
		uint32_t previous = model->host[i].previous;
		int64_t *gap_ns = &scenario->lag_ns[model->host[i].gap_edge];
		bool follows = previous != NONE && removed[previous];
		if (removed[i])
			scenario_unblock(scenario, i, 0);
		if (*gap_ns >= HOST_WORK_NS || (!removed[i] && !follows))
			continue;
		bool in_library = shares_line(model, i) && is_from_python(segment, i);
		if (!removed[i] && in_library)
			shorten(gap_ns, DISPATCH_LAUNCHES * model->warm_issue_ns);
		else if (removed[i] && (continues_line(model, i) || (follows && in_library) ||
					is_hand_over(model, i, follows)))
			shorten(gap_ns, 0);
		else if (removed[i] && is_from_python(segment, i))
			shorten(gap_ns,
				MAX(gap_before_ns(model, i) - DISPATCH_LAUNCHES * model->issue_ns,
				    0));
	}
}

/* The wait for its stream with which a framework ends a copy; else NONE. */
static uint32_t wait_after(const struct model *model, const struct gpu_op *copy)
{
	const struct segment *segment = model->segment;
	uint32_t next = model->host[copy->host_op].next;
	if (next == NONE || segment->host_ops[next].kind != CALL_WAIT ||
	    segment->host_ops[next].stream != copy->stream)
		return NONE;
	bool by_framework = segment->host_ops[next].stack
				    ? continues_line(model, next)
				    : segment->frameworks.uses[FRAMEWORK_PYTORCH];
	return by_framework ? next : NONE;
}

/* What goes on a round trip is also copied out of the pinned memory that it came to. */
static int64_t staging_ns(const struct gpu_op *copy, int bytes_per_ns)
{
	bool both_ways =
		copy->kind == GPU_OP_H2D && series_verdict(copy->series) == SERIES_ROUND_TRIP;
	return (both_ways ? 2 : 1) * copy->bytes / bytes_per_ns;
}

bool gap_serves_needless_copy(const struct model *model, struct host_gap gap)
{
	uint32_t next = gpu_op_after(model, gap.to);
	if (next == NONE)
		return false;
	const struct gpu_op *copy = &model->segment->gpu_ops[next];
	enum series_verdict verdict = series_verdict(copy->series);
	/* Before its helper downloads, JAX makes the new array. */
	bool stages =
		copy->staged || (copy->kind == GPU_OP_D2H && is_by_helper(model->segment, gap.to));
	return stages && (verdict == SERIES_ROUND_TRIP || verdict == SERIES_UNCHANGED) &&
	       gap.time_ns - staging_ns(copy, SLOWEST_STAGING_BYTES_PER_NS) < HOST_WORK_NS;
}

/* The staging lies in the longest gap since the last work was issued or awaited. */
static void remove_staging(struct scenario *scenario, const struct gpu_op *upload)
{
	const struct model *model = scenario->model;
	uint32_t longest = upload->host_op, host = model->host[longest].previous;
	for (int i = 0; i < CALLS_TO_SEARCH && host != NONE &&
			model->segment->host_ops[host].kind == CALL_OTHER;
	     i++, host = model->host[host].previous)
		if (gap_before_ns(model, host) > gap_before_ns(model, longest))
			longest = host;
	deduct(&scenario->lag_ns[model->host[longest].gap_edge],
	       staging_ns(upload, STAGING_BYTES_PER_NS));
}

void remove_release(struct scenario *scenario, const struct gpu_op *download)
{
	const struct model *model = scenario->model;
	if (!download->pageable || download->host_op >= EARLIER)
		return;
	uint32_t wait = wait_after(model, download);
	uint32_t next = model->host[wait == NONE ? download->host_op : wait].next;
	if (next != NONE && gap_before_ns(model, next) < HOST_WORK_NS)
		deduct(&scenario->lag_ns[model->host[next].gap_edge],
		       download->bytes / STAGING_BYTES_PER_NS);
}

/* Of the launch that an upload is for, or that a download follows; 0 if that has no site. */
static uint32_t stack_served(const struct segment *segment, const struct gpu_op *copy)
{
	uint32_t host = copy->host_op;
	for (int i = 0; i < CALLS_TO_SEARCH && host < segment->host_op_count; i++) {
		if (segment->host_ops[host].kind == CALL_LAUNCH)
			return site_of(segment, host) ? segment->host_ops[host].stack : 0;
		host = copy->kind == GPU_OP_H2D ? host + 1 : host - 1;
	}
	return 0;
}

/* JAX copies on threads of its own, which have no site. */
static void add_to_evidence(struct evidence *evidence, const struct segment *segment,
			    struct gpu_op copy)
{
	if (!stacks_get(segment->catalog->stacks, copy.stack).site) {
		copy.stack = stack_served(segment, &copy);
		evidence->sites_served |= copy.stack != 0;
	}
	evidence_add_op(evidence, segment, &copy);
	evidence->checked += copy.checked;
}

/* Memory that is allocated for a needless upload, and freed again, would be kept. */
static void mark_allocations(const struct segment *segment, const bool *needless, bool *removed)
{
	/* Address -> its allocation as a host op, and whether such an upload came first. */
	g_autoptr(GHashTable) held = pair_table_new(NULL);
	for (uint32_t i = 0; i < segment->host_op_count; i++) {
		const struct host_op *op = &segment->host_ops[i];
		const struct gpu_op *copy = op->kind == CALL_COPY ? sole_gpu_op(segment, i) : NULL;
		void *address = (void *)(copy ? copy->device_address : op->address), *found;
		if (address && op->kind == CALL_ALLOCATE) {
			g_hash_table_insert(held, address, pair(i, false));
		} else if (!address || !g_hash_table_lookup_extended(held, address, NULL, &found)) {
			continue;
		} else if (!copy) {
			g_hash_table_remove(held, address);
			if (pair_second(found))
				removed[pair_first(found)] = removed[i] = true;
		} else if (copy->kind == GPU_OP_H2D && needless[op->first_gpu_op]) {
			g_hash_table_insert(held, address, pair(pair_first(found), true));
		} else if (!pair_second(found)) {
			g_hash_table_remove(held, address);
		}
	}
}

void remove_copies(const struct rule_context *context, const bool *needless,
		   struct evidence *evidence)
{
	const struct segment *segment = context->segment;
	g_autofree bool *removed = g_new0(bool, segment->host_op_count);
	for (uint32_t i = 0; i < segment->gpu_op_count; i++) {
		const struct gpu_op *op = &segment->gpu_ops[i];
		if (!needless[i])
			continue;
		scenario_remove_gpu_op(context->scenario, i);
		add_to_evidence(evidence, segment, *op);
		if (op->host_op >= EARLIER)
			continue;
		removed[op->host_op] = true;
		mark_helpers_calls(context->model, op->host_op, removed);
		if (op->staged)
			remove_staging(context->scenario, op);
		uint32_t wait = wait_after(context->model, op);
		if (wait != NONE)
			removed[wait] = true;
	}
	if (!evidence->count)
		return;
	mark_allocations(segment, needless, removed);
	remove_calls(context->scenario, removed);
	scenario_warm_host(context->scenario);
}

bool moves_out_of_selection(const struct rule_context *context, const struct gpu_op *copy,
			    struct evidence *evidence)
{
	if (is_whole_run(context->options))
		return false;
	add_capped(&evidence->setup_ns, span_ns(copy->time));
	return true;
}

void describe_copies(const struct evidence *evidence, const char *symptom, GString *text)
{
	g_string_append_printf(text, "%s: %s, ", symptom,
			       counted_text(evidence->count, "copy", "copies").text);
	if (evidence->checked > 0)
		g_string_append_printf(text, "%s of them checked",
				       count_text(evidence->checked).text);
	else
		g_string_append(text, "like others that were checked");
	g_string_append_printf(text, ", moved %s in %s", bytes_text(evidence->bytes).text,
			       duration_text(evidence->time_ns).text);
}
