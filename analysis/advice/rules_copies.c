/* Rules that make copies faster: pin-host-memory and batch-small-copies. */
#include "analysis/advice/rules.h"
#include "analysis/base/units.h"

/* Over PCIe a copy of this size takes about as long to start as to run. */
#define SMALL_COPY_BYTES (256 << 10)
#define LEAST_BATCH 4

/*
 * A trace has no addresses. A buffer is taken to be filled or emptied once between two rounds of
 * kernels that the host waits for, so the most that moves in one such stretch must be pinned.
 */
struct burst {
	int64_t bytes, most_bytes;
	bool computed, waited;
};

static int64_t bytes_to_pin(const struct piece *piece)
{
	struct burst bursts[2] = { 0 };
	for (const struct step *step = piece->steps; step->kind != STEP_END; step++) {
		const struct work *work = step->work_count ? &piece->works[step->first_work] : NULL;
		if (work && work->pageable) {
			struct burst *burst = &bursts[work->kind == WORK_DOWNLOAD];
			burst->bytes = (burst->waited ? 0 : burst->bytes) + work->bytes;
			*burst = (struct burst){ burst->bytes,
						 MAX(burst->most_bytes, burst->bytes) };
		}
		bool waits = step->kind == CALL_WAIT ||
			     (step->kind == CALL_COPY && work && !work->async);
		for (int i = 0; i < 2; i++) {
			bursts[i].computed |= step->kind == CALL_LAUNCH;
			bursts[i].waited |= bursts[i].computed && waits;
		}
	}
	return bursts[0].most_bytes + bursts[1].most_bytes;
}

static void pin_copy(struct plan *plan, uint32_t index, struct rate rate)
{
	const struct model *model = plan->model;
	const struct work *work = &model->piece->works[index];
	struct work_nodes nodes = model->works[index];
	int64_t start_ns = model->latency_ns[LATENCY_COPY], issue_ns = model->issue_ns;
	int64_t wake_ns = model->latency_ns[LATENCY_WAKE];
	/* Staging empties the CPU's caches, so the calls around a pageable copy are no guide. */
	uint64_t empty_ns = work_device(model->piece, work)->calibration[CALIBRATION_EMPTY_COPY];
	if (empty_ns > 0) {
		issue_ns = wake_ns = (int64_t)MIN(empty_ns, HOST_WORK_NS) / 2;
		start_ns = 0;
	}
	shorten(&plan->cost_ns[nodes.node],
		transfer_ns(rate, work->bytes) + model->latency_ns[LATENCY_NEXT_COPY]);
	if (nodes.gate == nodes.node)
		return;
	shorten(&plan->cost_ns[nodes.gate], start_ns + (work->async ? 0 : issue_ns));
	const struct step_nodes *step = &model->steps[work->step];
	if (work->async) {
		unblock(plan, work->step, issue_ns);
	} else {
		shorten(&plan->cost_ns[step->resume], wake_ns);
		if (plan->lag_ns[step->wait_edge] != DROPPED)
			plan->lag_ns[step->wait_edge] = 0;
	}
}

static void pin(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	const struct piece *piece = plan->model->piece;
	const struct device *device = NULL;
	for (uint32_t i = 0; i < piece->work_count; i++) {
		const struct work *work = &piece->works[i];
		if (!work->pageable || work->bytes == 0 || work_device(piece, work)->integrated)
			continue;
		/* So small a copy gains only if its call no longer waits, which is remove-sync. */
		if (work->bytes <= SMALL_COPY_BYTES / 4)
			continue;
		device = work_device(piece, work);
		pin_copy(plan, i, cite_rate(evidence, rate_of(rates, device, work->kind, false)));
		cite_work(evidence, piece, work);
		evidence->async_count += work->async;
	}
	if (!device)
		return;
	double ns_per_gib = (double)device->calibration[CALIBRATION_PIN];
	evidence->setup_ns =
		(int64_t)MIN(ns_per_gib * (double)bytes_to_pin(piece) / (1 << 30), 1e15);
	evidence->at_most |= ns_per_gib == 0;
}

static void describe_pin(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "%s moved %s of pageable memory in %s",
			       counted_text(evidence->count, "copy", "copies").text,
			       bytes_text(evidence->bytes).text,
			       duration_text(evidence->time_ns).text);
	if (evidence->async_count > 0)
		g_string_append_printf(
			text, ", holding up the host in %s",
			counted_text(evidence->async_count, "\"async\" call", "\"async\" calls")
				.text);
}

const struct rule pin_host_memory_rule = {
	.name = "pin-host-memory",
	.title = "Pin the host buffers",
	.change = "Allocate them once with cudaHostAlloc, or pin them with cudaHostRegister. In "
		  "PyTorch: pin_memory=True.",
	.assumes = "Buffers that are copied again are reused, not allocated anew.",
	.apply = pin,
	.describe = describe_pin,
};

static const struct work *small_copy_of(const struct piece *piece, uint32_t step)
{
	if (piece->steps[step].work_count != 1)
		return NULL;
	const struct work *work = &piece->works[piece->steps[step].first_work];
	return work_crosses_link(work) && !work->in_graph && work->bytes > 0 &&
			       work->bytes <= SMALL_COPY_BYTES
		       ? work
		       : NULL;
}

struct batch {
	uint32_t last; /* step */
	int64_t count, bytes, shortest_ns;
};

/* The like copies from a step on, with nothing between them but waits and events. */
static struct batch find_batch(const struct model *model, uint32_t first)
{
	const struct piece *piece = model->piece;
	const struct work *like = small_copy_of(piece, first);
	struct batch batch = { first, 0, 0, INT64_MAX };
	for (uint32_t step = first; step != NONE; step = model->steps[step].next) {
		unsigned kind = piece->steps[step].kind;
		const struct work *work = small_copy_of(piece, step);
		if (step != first && gap_before_ns(model, step) > DISPATCH_NS)
			break;
		if (kind == CALL_WAIT || kind == CALL_OTHER)
			continue;
		if (!work || work->kind != like->kind || work->lane != like->lane ||
		    work->pageable != like->pageable)
			break;
		batch = (struct batch){ step, batch.count + 1, batch.bytes + work->bytes,
					MIN(batch.shortest_ns, span_ns(work->time)) };
	}
	return batch;
}

static void remove_work(struct plan *plan, struct work_nodes nodes)
{
	plan->cost_ns[nodes.gate] = plan->cost_ns[nodes.node] = 0;
	FOR_EACH_EDGE(plan->model, nodes.gate, edge)
	shorten(&plan->lag_ns[edge], 0);
}

static void batch_copies(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	g_autofree bool *taken = g_new0(bool, piece->step_count);
	for (uint32_t first = 0; first < piece->step_count; first++) {
		if (taken[first] || !small_copy_of(piece, first))
			continue;
		struct batch batch = find_batch(model, first);
		if (batch.count < LEAST_BATCH)
			continue;
		for (uint32_t step = first; step != batch.last; step = model->steps[step].next) {
			unblock(plan, step, 0);
			shorten(&plan->lag_ns[model->steps[model->steps[step].next].gap_edge], 0);
			taken[step] = true;
			if (!small_copy_of(piece, step))
				continue;
			remove_work(plan, model->works[piece->steps[step].first_work]);
			cite_work(evidence, piece, small_copy_of(piece, step));
		}
		const struct work *work = small_copy_of(piece, batch.last);
		struct rate rate =
			rate_of(rates, work_device(piece, work), work->kind, work->pageable);
		plan->cost_ns[model->works[work - piece->works].node] =
			batch.shortest_ns +
			transfer_ns(cite_rate(evidence, rate), batch.bytes - work->bytes);
		cite_work(evidence, piece, work);
		taken[batch.last] = true;
	}
}

static void describe_batch(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "%s of %s on average came one after another",
			       counted_text(evidence->count, "copy", "copies").text,
			       bytes_text(evidence->bytes / evidence->count).text);
}

const struct rule batch_small_copies_rule = {
	.name = "batch-small-copies",
	.title = "Batch the small copies",
	.change = "Keep the pieces in one buffer and copy it with one call. In PyTorch: "
		  "torch.stack or torch.cat before .to().",
	.assumes = "The pieces can lie side by side, and none is needed before the last is ready.",
	.apply = batch_copies,
	.describe = describe_batch,
};
