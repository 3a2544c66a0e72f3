/* Kernels by name. */
#include "analysis/metrics/kernels.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/base/short_name.h"
#include "analysis/metrics/distribution.h"
#include "analysis/metrics/metric.h"

#define KERNEL(...) COLUMN(kernel_row, __VA_ARGS__)
const struct table_def kernel_table = {
	.key = "kernel_names",
	.title = "Kernels",
	.meaning = "Kernels by name, the greatest total first. The shape and resources are those "
		   "of the longest launch.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct kernel_row),
	.ranked = true,
	.columns = COLUMNS(
		KERNEL(name, UNIT_TEXT, NULL, "The demangled name"),
		KERNEL(short_name, UNIT_TEXT, "name", "The name without namespaces and parameters"),
		KERNEL(communication, UNIT_FLAG, NULL,
		       "It [communicates](ranks.md#communication-kernels)"),
		KERNEL(count, UNIT_COUNT, "count", "Times that it ran"),
		KERNEL(total_ns, UNIT_NS, "total", "The sum of its times"),
		KERNEL(total_percent, UNIT_PERCENT, "share",
		       "That sum as a share of all kernels' on the device"),
		KERNEL(mean_ns, UNIT_NS, "mean", "Mean duration"),
		KERNEL(median_ns, UNIT_NS, "median", "Median duration"),
		KERNEL(p99_ns, UNIT_NS, "p99", "99th percentile of the durations"),
		KERNEL(min_ns, UNIT_NS, NULL, "The shortest duration"),
		KERNEL(max_ns, UNIT_NS, NULL, "The longest duration"),
		KERNEL(stddev_ns, UNIT_NS, NULL, "Standard deviation of the durations"),
		KERNEL(shape, UNIT_TEXT, "grid, block",
		       "The grid and the block, with `*` if they vary"),
		KERNEL(grid, UNIT_TEXT, NULL,
		       "Blocks in the grid, as `8x4`; trailing 1s are left out"),
		KERNEL(block, UNIT_TEXT, NULL, "Threads in a block, likewise"),
		KERNEL(shape_varies, UNIT_FLAG, NULL, "Its launches had different grids or blocks"),
		KERNEL(registers, UNIT_COUNT, NULL, "Registers a thread"),
		KERNEL(shared_bytes, UNIT_BYTES, NULL, "Shared memory a block, static and dynamic"),
		KERNEL(local_bytes, UNIT_BYTES, NULL, "Local memory a thread")),
};

struct kernel {
	int64_t count, total_ns;
	struct distribution durations;
	struct record longest;
	bool shape_varies;
};

static void kernel_free(void *kernel)
{
	distribution_clear(&((struct kernel *)kernel)->durations);
	g_free(kernel);
}

/* The state is a table: device, name -> struct kernel *. */
static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	struct kernel *kernel = pair_cache_get_or_add(sample->cache, state, record->device,
						      record->name, sizeof(*kernel));
	if (kernel->longest.type != RECORD_KERNEL)
		kernel->longest = *record;
	/* The grid and the block come before the registers. */
	kernel->shape_varies |= memcmp(&record->kernel, &kernel->longest.kernel,
				       offsetof(__typeof__(record->kernel), registers)) != 0;
	int order = ORDER(span_ns(record->time), span_ns(kernel->longest.time));
	if (order > 0 || (order == 0 && memcmp(&record->kernel, &kernel->longest.kernel,
					       sizeof(record->kernel)) > 0))
		kernel->longest = *record;
	add_capped(&kernel->total_ns, span_ns(sample->time));
	kernel->count += sample->counted;
	if (sample->counted && !record->untimed)
		distribution_add_for_stddev(&kernel->durations, span_ns(record->time));
}

static const char *dimensions(struct report *report, uint32_t x, uint32_t y, uint32_t z)
{
	if (z > 1)
		return report_text(report, "%ux%ux%u", x, y, z);
	return y > 1 ? report_text(report, "%ux%u", x, y) : report_text(report, "%u", x);
}

static void describe_launch(struct report *report, const struct record *launch,
			    struct kernel_row *row)
{
	row->registers = row->shared_bytes = row->local_bytes = NOT_TRACED;
	if (launch->kernel.grid_x == 0)
		return;
	row->grid = dimensions(report, launch->kernel.grid_x, launch->kernel.grid_y,
			       launch->kernel.grid_z);
	row->block = dimensions(report, launch->kernel.block_x, launch->kernel.block_y,
				launch->kernel.block_z);
	row->shape = report_text(report, "%s, %s%s", row->grid, row->block,
				 row->shape_varies ? " *" : "");
	if (launch->kernel.registers == 0)
		return;
	row->registers = launch->kernel.registers;
	row->shared_bytes = launch->kernel.shared_bytes;
	row->local_bytes = launch->kernel.local_bytes;
}

static int compare(const void *left, const void *right)
{
	const struct kernel_row *a = left, *b = right;
	return a->total_ns != b->total_ns ? ORDER(b->total_ns, a->total_ns)
					  : strcmp(a->name, b->name);
}

static void finish(void *state, struct report *report)
{
	g_autofree int64_t *sums_ns = g_new0(int64_t, report->catalog->devices->len);
	void *key;
	const struct kernel *kernel;
	FOR_EACH_ENTRY(state, key, kernel)
		add_capped(&sums_ns[pair_first(key)], kernel->total_ns);
	FOR_EACH_ENTRY(state, key, kernel) {
		const char *name = names_text(report->catalog->names, pair_second(key));
		g_autofree char *brief = short_name(name);
		struct kernel_row row = {
			.row = { pair_first(key) },
			.name = name,
			.short_name = *brief ? report_text(report, "%s", brief) : name,
			.communication = kernel->longest.class == CLASS_COMM,
			.count = kernel->count,
			.total_ns = kernel->total_ns,
			.total_percent = percent(kernel->total_ns, sums_ns[pair_first(key)]),
			.mean_ns = distribution_mean(&kernel->durations),
			.median_ns = distribution_percentile(&kernel->durations, 50),
			.p99_ns = distribution_percentile(&kernel->durations, 99),
			.min_ns = distribution_percentile(&kernel->durations, 0),
			.max_ns = distribution_percentile(&kernel->durations, 100),
			.stddev_ns = distribution_stddev(&kernel->durations),
			.shape_varies = kernel->shape_varies,
		};
		describe_launch(report, &kernel->longest, &row);
		report_add_row(report, &kernel_table, &row);
	}
	report_sort(report, &kernel_table, compare);
}

const struct metric kernels_metric = {
	.tables = TABLES(&kernel_table),
	.types = RECORD_BIT(RECORD_KERNEL),
	.free_entry = kernel_free,
	.add = add,
	.finish = finish,
};
