/* Ranges by name, with the GPU work that they launched. */
#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/distribution.h"
#include "analysis/metrics/work_totals.h"

struct range_row {
	struct row row;
	const char *name, *kind;
	int64_t count, time_ns, mean_ns, median_ns, max_ns, typical_ns, typical_error_ns;
	int64_t gpu_ns, kernels, copies, memsets, bytes;
};

#define RANGE(...) COLUMN(range_row, __VA_ARGS__)
static const struct column range_columns[] = {
	RANGE(name, UNIT_TEXT, "name", "Its name"),
	RANGE(kind, UNIT_TEXT, NULL, "`range`, `cpu_work`, `wait`, `step` or `operator`"),
	RANGE(count, UNIT_COUNT, "count", "Times that it began and ended"),
	RANGE(time_ns, UNIT_NS, "open", "It was open, on any thread"),
	RANGE(mean_ns, UNIT_NS, "mean", "Mean duration"),
	RANGE(median_ns, UNIT_NS, NULL, "Median duration"),
	RANGE(max_ns, UNIT_NS, NULL, "The longest duration"),
	RANGE(typical_ns, UNIT_NS, NULL,
	      "Mean duration; from five on, without the shortest and the longest tenth"),
	RANGE(typical_error_ns, UNIT_NS, NULL, "The standard error of that"),
	RANGE(gpu_ns, UNIT_NS, "GPU time",
	      "Any GPU work ran that was launched inside it, however much later"),
	RANGE(kernels, UNIT_COUNT, "kernels", "Kernels launched inside it"),
	RANGE(copies, UNIT_COUNT, "copies", "Copies issued inside it"),
	RANGE(memsets, UNIT_COUNT, NULL, "Memsets issued inside it"),
	RANGE(bytes, UNIT_BYTES, "copied", "The bytes of those copies"),
	{ NULL },
};

static const struct table_def range_table = {
	.key = "ranges",
	.title = "Ranges",
	.meaning = "Ranges by name, the longest open first. Each includes those nested in it. A "
		   "range owns what its own thread launches; a step, what its whole process does.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct range_row),
	.ranked = true,
	.columns = range_columns,
};

static const struct table_def operator_table = {
	.key = "operators",
	.title = "Operators",
	.meaning =
		"The same for the operators in a PyTorch profiler trace, the most GPU time first.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct range_row),
	.ranked = true,
	.columns = range_columns,
};

struct range {
	struct interval_union open;
	struct distribution durations;
	struct work_totals work;
};

struct ranges {
	const struct scopes *scopes;
	GHashTable *by_kind[RANGE_KIND_COUNT]; /* process, name -> struct range * */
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
	return ranges;
}

static void destroy(void *state)
{
	struct ranges *ranges = state;
	for (int kind = 0; kind < RANGE_KIND_COUNT; kind++)
		g_hash_table_unref(ranges->by_kind[kind]);
	g_free(ranges);
}

static void add(void *state, const struct sample *sample)
{
	struct ranges *ranges = state;
	const struct record *record = sample->record;
	if (record->type == RECORD_RANGE) {
		struct range *range =
			pair_cache_get_or_add(sample->cache, ranges->by_kind[record->kind],
					      record->process, record->name, sizeof(*range));
		union_add(&range->open, sample->time);
		if (sample->counted && !record->untimed)
			distribution_add(&range->durations, span_ns(record->time));
		return;
	}
	for (uint32_t index = record->scope; index;) {
		struct scope scope = scopes_get(ranges->scopes, index);
		struct range *range =
			pair_cache_get_or_add(sample->cache, ranges->by_kind[scope.kind],
					      record->process, scope.name, sizeof(*range));
		work_totals_add(&range->work, sample);
		index = scope.parent;
	}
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
	return a->gpu_ns != b->gpu_ns ? ORDER(b->gpu_ns, a->gpu_ns) : compare_ranges(a, b);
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
	};
	if (!catalog_process(report->catalog, row.row.owner)->has_calls)
		row.gpu_ns = row.kernels = row.copies = row.memsets = row.bytes = NOT_TRACED;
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

const struct metric ranges_metric = {
	.tables = TABLES(&range_table, &operator_table),
	.types = RECORD_WORK | RECORD_BIT(RECORD_RANGE),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
