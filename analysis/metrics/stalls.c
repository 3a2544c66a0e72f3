/*
 * The time that kernels stalled on unified memory. A kernel's stall is the paging before its end
 * less the paging before its start, so only the ends of running kernels need keeping.
 */
#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/heap.h"
#include "analysis/base/pair_table.h"
#include "analysis/base/short_name.h"
#include "analysis/metrics/metric.h"

struct stall_row {
	struct row row;
	const char *name, *short_name;
	int64_t total_ns, stalled_ns;
	double stalled_percent;
};

#define STALL(...) COLUMN(stall_row, __VA_ARGS__)

static const struct table_def stall_table = {
	.key = "kernel_stalls",
	.title = "Kernels stalled on unified memory",
	.meaning = "Kernels that ran while their process paged on their device, the most stalled "
		   "first. A trace does not say which kernel faulted, so all that ran then count.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct stall_row),
	.ranked = true,
	.columns = COLUMNS(
		STALL(name, UNIT_TEXT, NULL, "The demangled name"),
		STALL(short_name, UNIT_TEXT, "name", "The name without namespaces and parameters"),
		STALL(total_ns, UNIT_NS, "total", "The sum of its times"),
		STALL(stalled_ns, UNIT_NS, "stalled",
		      "The part in which a GPU fault was served, or "
		      "memory migrated unasked"),
		STALL(stalled_percent, UNIT_PERCENT, "share",
		      "`stalled_ns` as a share of `total_ns`")),
};

struct kernel {
	int64_t total_ns, stalled_ns;
};

/* One process on one device. */
struct context {
	struct interval_union paging;
	/* The keys are a kernel's end and the paging before its start; the index is its name. */
	struct heap running;
};

struct stalls {
	GHashTable *contexts; /* device, process -> struct context * */
	GHashTable *kernels;  /* device, name -> struct kernel * */
};

static void context_free(void *data)
{
	g_free(((struct context *)data)->running.entries);
	g_free(data);
}

static void *create(const struct report *report)
{
	(void)report;
	struct stalls *stalls = g_new(struct stalls, 1);
	*stalls = (struct stalls){ pair_table_new(context_free), pair_table_new(g_free) };
	return stalls;
}

static void end_kernels(struct stalls *stalls, uint32_t device, struct context *context,
			int64_t until_ns)
{
	struct heap *running = &context->running;
	while (running->count > 0 && (int64_t)running->entries[0].key.major <= until_ns) {
		struct heap_entry ended = running->entries[0];
		heap_pop(running);
		int64_t stalled_ns = union_before_ns(context->paging, (int64_t)ended.key.major) -
				     (int64_t)ended.key.minor;
		if (stalled_ns > 0) {
			struct kernel *kernel = g_hash_table_lookup(
				stalls->kernels, pair(device, (uint32_t)ended.index));
			add_capped(&kernel->stalled_ns, stalled_ns);
		}
	}
}

static void add(void *state, const struct sample *sample)
{
	struct stalls *stalls = state;
	const struct record *record = sample->record;
	struct span time = sample->time;
	if (span_ns(time) <= 0 || (record->type == RECORD_FAULT && record->kind != FAULT_GPU))
		return;
	struct context *context = pair_cache_get_or_add(
		sample->cache, stalls->contexts, record->device, record->process, sizeof(*context));
	end_kernels(stalls, record->device, context, time.start_ns);
	if (record->type != RECORD_KERNEL) {
		union_add(&context->paging, time);
		return;
	}
	struct kernel *kernel = pair_cache_get_or_add(
		sample->cache, stalls->kernels, record->device, record->name, sizeof(*kernel));
	add_capped(&kernel->total_ns, span_ns(time));
	struct sort_key key = { time.end_ns, union_before_ns(context->paging, time.start_ns) };
	heap_push(&context->running, (struct heap_entry){ key, record->name });
}

static int compare(const void *first, const void *second)
{
	const struct stall_row *a = first, *b = second;
	return ORDER(b->stalled_ns, a->stalled_ns) ?: g_strcmp0(a->name, b->name);
}

static void finish(void *state, struct report *report)
{
	struct stalls *stalls = state;
	void *key;
	struct context *context;
	FOR_EACH_ENTRY(stalls->contexts, key, context)
		end_kernels(stalls, pair_first(key), context, INT64_MAX);

	const struct kernel *kernel;
	FOR_EACH_ENTRY(stalls->kernels, key, kernel) {
		if (kernel->stalled_ns == 0)
			continue;
		const char *name = names_text(report->catalog->names, pair_second(key));
		g_autofree char *brief = short_name(name);
		struct stall_row row = {
			.row = { pair_first(key) },
			.name = name,
			.short_name = *brief ? report_text(report, "%s", brief) : name,
			.total_ns = kernel->total_ns,
			.stalled_ns = kernel->stalled_ns,
			.stalled_percent = percent(kernel->stalled_ns, kernel->total_ns),
		};
		report_add_row(report, &stall_table, &row);
	}
	report_sort(report, &stall_table, compare);
}

static void destroy(void *state)
{
	struct stalls *stalls = state;
	pair_table_free(stalls->contexts);
	pair_table_free(stalls->kernels);
	g_free(stalls);
}

const struct metric stalls_metric = {
	.tables = TABLES(&stall_table),
	.types =
		RECORD_BIT(RECORD_KERNEL) | RECORD_BIT(RECORD_MIGRATION) | RECORD_BIT(RECORD_FAULT),
	.needs = RECORD_BIT(RECORD_MIGRATION) | RECORD_BIT(RECORD_FAULT),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
