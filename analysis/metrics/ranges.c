/* Ranges and operators by name, with the GPU work that they launched. */
#include "analysis/metrics/ranges.h"

#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/base/printable.h"
#include "analysis/base/units.h"
#include "analysis/metrics/distribution.h"
#include "analysis/metrics/work_totals.h"

/* The time of an operator that lies deeper than this stays with the one around it too. */
#define MAX_OPERATOR_DEPTH 64
#define NAME_WIDTH 60
/* A partial range gets a note if it may lack over a hundredth. */
#define NOTABLE_DIVISOR 100

/* clang-format off */
#define RANGE(...) COLUMN(range_row, __VA_ARGS__)
#define NAME_COLUMNS \
	RANGE(name, UNIT_TEXT, "name", "Its name"), \
	RANGE(kind, UNIT_TEXT, NULL, "`range`, `cpu_work`, `wait`, `step` or `operator`"), \
	RANGE(count, UNIT_COUNT, "count", "Times that it began and ended"), \
	RANGE(time_ns, UNIT_NS, "open", "It was open, on any thread")
#define TIME_COLUMNS(mean_heading) \
	RANGE(mean_ns, UNIT_NS, mean_heading, "Mean duration"), \
	RANGE(median_ns, UNIT_NS, NULL, "Median duration"), \
	RANGE(max_ns, UNIT_NS, NULL, "The longest duration"), \
	RANGE(typical_ns, UNIT_NS, NULL, \
	      "Mean duration; from five on, without the shortest and the longest tenth"), \
	RANGE(typical_error_ns, UNIT_NS, NULL, "The standard error of that"), \
	RANGE(gpu_ns, UNIT_NS, "GPU time", \
	      "Any GPU work ran that was launched inside it, however much later")
#define WORK_COLUMNS(copies_heading) \
	RANGE(kernels, UNIT_COUNT, "kernels", "Kernels launched inside it"), \
	RANGE(copies, UNIT_COUNT, copies_heading, "Copies issued inside it"), \
	RANGE(memsets, UNIT_COUNT, NULL, "Memsets issued inside it"), \
	RANGE(bytes, UNIT_BYTES, "copied", "The bytes of those copies")

const struct table_def range_table = {
	.key = "ranges",
	.title = "Ranges",
	.meaning = "Ranges by name, the longest open first. Each includes those nested in it. A "
		   "range owns what its own thread and [its helpers](annotations.md#helper-threads) "
		   "launch; a step, what its whole process does.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct range_row),
	.ranked = true,
	.columns = COLUMNS(NAME_COLUMNS, TIME_COLUMNS("mean"),
		RANGE(partial, UNIT_FLAG, "partial",
		      "While it was open, a thread with no range of its own issued GPU work, which "
		      "may have been for it and is in none of its other figures"),
		RANGE(other_threads_gpu_ns, UNIT_NS, "other threads", "Any of that work ran"),
		WORK_COLUMNS("copies"),
		RANGE(overlap_percent, UNIT_PERCENT, "overlap",
		      "The share of its copies' time in which one of its compute kernels ran too. None "
		      "if its work is on several devices")),
};

static const struct table_def operator_table = {
	.key = "operators",
	.title = "Operators",
	.meaning = "The same for the operators in a PyTorch profiler trace, the most GPU time of "
		   "their own first. One that only calls others has none.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct range_row),
	.ranked = true,
	.columns = COLUMNS(NAME_COLUMNS,
		RANGE(self_ns, UNIT_NS, "self",
		      "The sum of its durations, less those of the operators inside it"),
		TIME_COLUMNS(NULL),
		RANGE(self_gpu_ns, UNIT_NS, "self GPU",
		      "Any GPU work ran that it launched with no other operator inside it"),
		WORK_COLUMNS(NULL)),
};
/* clang-format on */

struct range {
	struct interval_union open;
	struct distribution durations;
	struct work_totals work;
	bool partial;
	struct interval_union beside, self_gpu;
	int64_t self_ns;
	struct interval_union copying, compute, either;
	uint32_t device;
	bool has_device, on_several;
};

struct open_operator {
	struct range *range; /* weak */
	int64_t end_ns;
};

/* The operators that are open on a thread, outermost first. */
struct operator_stack {
	guint depth;
	struct open_operator open[MAX_OPERATOR_DEPTH];
};

struct ranges {
	const struct scopes *scopes;
	GHashTable *by_kind[RANGE_KIND_COUNT]; /* process, name -> struct range * */
	GHashTable *stacks;		       /* process, thread -> struct operator_stack * */
};

static void range_free(void *range)
{
	distribution_clear(&((struct range *)range)->durations);
	g_free(range);
}

static void *create(const struct report *report)
{
	struct ranges *ranges = g_new(struct ranges, 1);
	ranges->scopes = report->catalog->scopes;
	for (int kind = 0; kind < RANGE_KIND_COUNT; kind++)
		ranges->by_kind[kind] = pair_table_new(range_free);
	ranges->stacks = pair_table_new(g_free);
	return ranges;
}

static void destroy(void *state)
{
	struct ranges *ranges = state;
	for (int kind = 0; kind < RANGE_KIND_COUNT; kind++)
		g_hash_table_unref(ranges->by_kind[kind]);
	g_hash_table_unref(ranges->stacks);
	g_free(ranges);
}

static struct range *get_or_add_range(struct ranges *ranges, const struct sample *sample,
				      uint32_t name, uint32_t kind)
{
	return pair_cache_get_or_add(sample->cache, ranges->by_kind[kind], sample->record->process,
				     name, sizeof(struct range));
}

static void add_self_time(struct ranges *ranges, const struct sample *sample, struct range *range)
{
	const struct record *record = sample->record;
	struct operator_stack *stack = pair_cache_get_or_add(
		sample->cache, ranges->stacks, record->process, record->thread, sizeof(*stack));
	while (stack->depth > 0 && stack->open[stack->depth - 1].end_ns <= sample->time.start_ns)
		stack->depth--;
	add_capped(&range->self_ns, span_ns(sample->time));
	if (stack->depth == MAX_OPERATOR_DEPTH)
		return;
	if (stack->depth > 0) {
		struct open_operator *outer = &stack->open[stack->depth - 1];
		int64_t inside_ns = MIN(sample->time.end_ns, outer->end_ns) - sample->time.start_ns;
		outer->range->self_ns -= MIN(inside_ns, outer->range->self_ns);
	}
	stack->open[stack->depth++] = (struct open_operator){ range, sample->time.end_ns };
}

static void add_overlap(struct range *range, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (record->type != RECORD_COPY && record->class != CLASS_COMPUTE)
		return;
	range->on_several |= range->has_device && range->device != record->device;
	range->has_device = true;
	range->device = record->device;
	union_add(record->type == RECORD_COPY ? &range->copying : &range->compute, sample->time);
	union_add(&range->either, sample->time);
}

static void add_work(struct ranges *ranges, const struct sample *sample)
{
	bool has_operator = false;
	for (uint32_t index = sample->record->scope; index;) {
		struct scope scope = scopes_get(ranges->scopes, index);
		struct range *range = get_or_add_range(ranges, sample, scope.name, scope.kind);
		work_totals_add(&range->work, sample);
		if (scope.kind != RANGE_OPERATOR)
			add_overlap(range, sample);
		if (scope.kind == RANGE_OPERATOR && !has_operator)
			union_add(&range->self_gpu, sample->time);
		has_operator |= scope.kind == RANGE_OPERATOR;
		index = scope.parent;
	}
	for (uint32_t index = sample->record->beside; index;) {
		struct scope scope = scopes_get(ranges->scopes, index);
		if (!scopes_contain(ranges->scopes, sample->record->scope, scope.name)) {
			struct range *range =
				get_or_add_range(ranges, sample, scope.name, scope.kind);
			range->partial = true;
			union_add(&range->beside, sample->time);
		}
		index = scope.parent;
	}
}

static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (record->type != RECORD_RANGE) {
		add_work(state, sample);
		return;
	}
	struct range *range = get_or_add_range(state, sample, record->name, record->kind);
	union_add(&range->open, sample->time);
	if (sample->counted && !record->untimed)
		distribution_add(&range->durations, span_ns(record->time));
	if (record->kind == RANGE_OPERATOR && !record->untimed)
		add_self_time(state, sample, range);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range_row *a = left, *b = right;
	int order = ORDER(b->time_ns, a->time_ns);
	order = order ? order : strcmp(a->name, b->name);
	return order ? order : strcmp(a->kind, b->kind);
}

static int compare_operators(const void *left, const void *right)
{
	const struct range_row *a = left, *b = right;
	return ORDER(b->self_gpu_ns, a->self_gpu_ns) ?: ORDER(b->self_ns, a->self_ns) ?: compare_ranges(a, b);
}

static void add_row(struct report *report, enum range_kind kind, const void *key,
		    const struct range *range)
{
	struct trimmed typical = distribution_trimmed(&range->durations);
	struct range_row row = {
		.row = { pair_first(key) },
		.name = names_text(report->catalog->names, pair_second(key)),
		.kind = range_kind_labels[kind],
		.count = range->durations.count,
		.time_ns = range->durations.count || range->open.total_ns ? range->open.total_ns
									  : NO_VALUE,
		.mean_ns = distribution_mean(&range->durations),
		.median_ns = distribution_percentile(&range->durations, 50),
		.max_ns = distribution_percentile(&range->durations, 100),
		.typical_ns = typical.mean,
		.typical_error_ns = typical.error,
		.gpu_ns = range->work.busy.total_ns,
		.kernels = range->work.kernels,
		.copies = range->work.copies,
		.memsets = range->work.memsets,
		.bytes = traced_bytes(range->work.copied_bytes, range->work.copies),
		.partial = range->partial,
		.other_threads_gpu_ns = range->partial ? range->beside.total_ns : NO_VALUE,
		.self_ns = range->self_ns,
		.self_gpu_ns = range->self_gpu.total_ns,
		.overlap_percent = range->on_several
					   ? NO_REAL
					   : percent(union_shared_ns(range->copying, range->compute,
								     range->either),
						     range->copying.total_ns),
	};
	if (!catalog_process(report->catalog, row.row.owner)->has_calls)
		row.gpu_ns = row.self_gpu_ns = row.kernels = row.copies = row.memsets = row.bytes =
			NOT_TRACED;
	report_add_row(report, kind == RANGE_OPERATOR ? &operator_table : &range_table, &row);
}

static void finish(void *state, struct report *report)
{
	const struct ranges *ranges = state;
	for (int kind = 0; kind < RANGE_KIND_COUNT; kind++) {
		void *key;
		const struct range *range;
		FOR_EACH_ENTRY(ranges->by_kind[kind], key, range)
			add_row(report, kind, key, range);
	}
	report_sort(report, &range_table, compare_ranges);
	report_sort(report, &operator_table, compare_operators);
}

/* Of the range that lacks the most. */
static void conclude(struct report *report)
{
	const struct table *table = report_table(report, range_table.key);
	const struct range_row *worst = NULL;
	int64_t count = 0;
	for (guint i = 0; i < table->rows->len; i++) {
		const struct range_row *row = table_row(table, i);
		count += row->partial;
		if (row->other_threads_gpu_ns > row->gpu_ns / NOTABLE_DIVISOR && row->partial &&
		    (!worst || row->other_threads_gpu_ns > worst->other_threads_gpu_ns))
			worst = row;
	}
	if (!worst)
		return;
	g_autofree char *name = printable(worst->name, NAME_WIDTH);
	report_note(
		report,
		report_text(report,
			    "%s marked as partial. While `%s` was open, threads with no range of "
			    "their own issued "
			    "%s of GPU work, and the trace does not show whether that was for it.",
			    counted_text(count, "range is", "ranges are").text, name,
			    duration_text(worst->other_threads_gpu_ns).text));
}

const struct metric ranges_metric = {
	.tables = TABLES(&range_table, &operator_table),
	.types = RECORD_WORK | RECORD_BIT(RECORD_RANGE),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
	.conclude = conclude,
};
