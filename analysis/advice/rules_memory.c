/* Rules about how memory is managed: prefetch-managed and reuse-allocations. */
#include "analysis/advice/rules.h"
#include "analysis/base/capped.h"
#include "analysis/base/units.h"

#define LEAST_REUSES 2
#define LONG_CALL_NS 50000000
/* Compute capability. An older GPU moves all managed memory at each launch, and cannot prefetch. */
#define FIRST_TO_PREFETCH 6

static uint32_t first_paging_from(const struct piece *piece, int64_t time_ns)
{
	uint32_t low = 0, high = piece->paging_count;
	while (low < high) {
		uint32_t middle = (low + high) / 2;
		if (piece->pagings[middle].time.start_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct stall {
	int64_t time_ns, bytes;
};

/*
 * A fault on the CPU has no end, so it lasts until the migration that it causes is over. The
 * driver's work between one record and the next belongs to the stall too, if they are close.
 */
static struct stall stall_in(const struct piece *piece, struct span time, bool for_host,
			     uint32_t *next)
{
	struct interval_union cover = { 0 };
	int64_t bytes = 0;
	for (*next = MAX(*next, first_paging_from(piece, time.start_ns));
	     *next < piece->paging_count && piece->pagings[*next].time.start_ns < time.end_ns;
	     ++*next) {
		struct paging paging = piece->pagings[*next];
		if (paging.for_host != for_host)
			continue;
		if (cover.until_ns > 0 && paging.time.start_ns - cover.until_ns <= DISPATCH_NS)
			paging.time.start_ns = MIN(paging.time.start_ns, cover.until_ns);
		paging.time.end_ns =
			MIN(MAX(paging.time.end_ns, paging.time.start_ns + 1), time.end_ns);
		union_add(&cover, paging.time);
		bytes += paging.bytes;
	}
	return (struct stall){ cover.total_ns, bytes };
}

bool host_was_paging(const struct piece *piece, struct span time)
{
	uint32_t next = 0;
	return stall_in(piece, time, true, &next).time_ns > span_ns(time) / 2;
}

static bool replace_stall(int64_t *time_ns, struct stall stall, struct rate rate,
			  struct evidence *evidence)
{
	if (stall.bytes == 0)
		return false;
	shorten(time_ns, MAX(*time_ns - stall.time_ns, 0) +
				 transfer_ns(cite_rate(evidence, rate), stall.bytes));
	return true;
}

static void prefetch(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	const struct model *model = plan->model;
	const struct piece *piece = model->piece;
	if (piece->paging_count == 0 || piece->work_count == 0)
		return;
	const struct device *device = work_device(piece, piece->works);
	if (device->compute_major > 0 && device->compute_major < FIRST_TO_PREFETCH)
		return;
	struct rate rate = rate_of(rates, device, WORK_PREFETCH, false);
	for (uint32_t i = 0, next = 0; i < piece->work_count; i++) {
		const struct work *work = &piece->works[i];
		if (work->kind != WORK_KERNEL)
			continue;
		struct stall stall = stall_in(piece, work->time, false, &next);
		if (!replace_stall(&plan->cost_ns[model->works[i].node], stall, rate, evidence))
			continue;
		cite(evidence, range_of_scope(piece->catalog, work->scope), stall.bytes,
		     stall.time_ns);
		leader_add(&evidence->kernel, work->name, stall.time_ns);
	}
	for (uint32_t i = 0, next = 0; i < piece->step_count; i++) {
		const struct step *step = &piece->steps[i];
		struct span gap = { step->time.start_ns - gap_before_ns(model, i),
				    step->time.start_ns };
		uint32_t range = range_of_scope(piece->catalog, step->scope);
		struct stall stall = stall_in(piece, gap, true, &next);
		if (replace_stall(&plan->lag_ns[model->steps[i].gap_edge], stall, rate, evidence))
			cite(evidence, step->gap_range ? step->gap_range : range, stall.bytes,
			     stall.time_ns);
		if (step->kind != STEP_CPU_WORK)
			continue;
		stall = stall_in(piece, step->time, true, &next);
		if (replace_stall(&plan->cost_ns[model->steps[i].call], stall, rate, evidence))
			cite(evidence, range, stall.bytes, stall.time_ns);
	}
}

static void describe_prefetch(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "Page faults moved %s of managed memory, and stalled for %s",
			       bytes_text(evidence->bytes).text,
			       duration_text(evidence->time_ns).text);
}

const struct rule prefetch_managed_rule = {
	.name = "prefetch-managed",
	.title = "Prefetch the managed memory",
	.change =
		"Call cudaMemPrefetchAsync before each side's turn: to the GPU before the kernel, "
		"and to the CPU before it reads.",
	.assumes = "You know beforehand which pages each side will touch.",
	.apply = prefetch,
	.describe = describe_prefetch,
};

/* The calls for about one size, which a pool serves from the same blocks. */
struct size_class {
	int64_t held, spare, reuses;
	int64_t first_ns; /* in the allocations that no earlier block could have served */
};

static bool manages_memory(const struct step *step)
{
	return step->blocking && (step->kind == CALL_ALLOCATE || step->kind == CALL_FREE);
}

/* Without a size, a long call is more likely cudaFree(0) starting a library. */
static struct size_class *class_of(struct size_class *classes, const struct plan *plan,
				   uint32_t index)
{
	const struct step *step = &plan->model->piece->steps[index];
	if (!manages_memory(step))
		return NULL;
	const struct step_nodes *nodes = &plan->model->steps[index];
	const int64_t *cost_ns = plan->model->cost_ns.at;
	if (step->bytes == 0 && MAX(cost_ns[nodes->call], cost_ns[nodes->resume]) > LONG_CALL_NS)
		return NULL;
	return &classes[g_bit_storage((gulong)step->bytes)];
}

static void reuse(struct plan *plan, const struct rates *rates, struct evidence *evidence)
{
	(void)rates;
	const struct piece *piece = plan->model->piece;
	struct size_class classes[65] = { 0 };
	for (uint32_t i = 0; i < piece->step_count; i++) {
		struct size_class *class = class_of(classes, plan, i);
		if (!class)
			continue;
		if (piece->steps[i].kind == CALL_FREE) {
			class->spare += class->held > 0;
			class->held -= class->held > 0;
			continue;
		}
		class->held++;
		class->first_ns += class->spare > 0 ? 0 : span_ns(piece->steps[i].time);
		class->reuses += class->spare > 0;
		class->spare -= class->spare > 0;
	}
	bool reused = false;
	for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
		evidence->setup_ns += classes[i].reuses >= LEAST_REUSES ? classes[i].first_ns : 0;
		reused |= classes[i].reuses >= LEAST_REUSES;
	}
	for (uint32_t i = 0; reused && i < piece->step_count; i++) {
		const struct step *step = &piece->steps[i];
		const struct size_class *class = class_of(classes, plan, i);
		if (!class || class->reuses < LEAST_REUSES)
			continue;
		unblock(plan, i, 0);
		if (step->kind == CALL_ALLOCATE)
			cite(evidence, range_of_scope(piece->catalog, step->scope), step->bytes,
			     span_ns(step->time));
		else
			add_capped(&evidence->time_ns, span_ns(step->time));
	}
}

static void describe_reuse(const struct evidence *evidence, GString *text)
{
	g_string_append_printf(text, "Memory was allocated and freed again %s, which took %s",
			       counted_text(evidence->count, "time", "times").text,
			       duration_text(evidence->time_ns).text);
}

const struct rule reuse_allocations_rule = {
	.name = "reuse-allocations",
	.title = "Reuse the allocations",
	.change = "Allocate once, outside the loop, or use cudaMallocAsync with a pool that keeps "
		  "its memory. In PyTorch: do not call empty_cache() in the loop.",
	.assumes = "There is room to keep the memory, and nothing relies on the wait in cudaFree.",
	.apply = reuse,
	.describe = describe_reuse,
};
