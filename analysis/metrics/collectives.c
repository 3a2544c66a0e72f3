/* Communication kernels by collective, and how much of each compute hid. */
#include "analysis/metrics/collectives.h"

#include <string.h>

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/metrics/metric.h"

/* clang-format off */
#define COLLECTIVE(...) COLUMN(collective_row, __VA_ARGS__)
const struct table_def collective_table = {
	.key = "collectives",
	.title = "Communication",
	.meaning = "NCCL and RCCL kernels by collective, the most exposed first. Collectives can "
		   "run at once, so the rows may sum to more than `comm_ns`.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct collective_row),
	.columns = (const struct column[]){
		COLLECTIVE(collective, UNIT_TEXT, "collective",
			   "From the range that launched it (`nccl:all_reduce`, `ncclAllReduce`), "
			   "else from the kernel's name, which NCCL may share between collectives; "
			   "else `unknown`"),
		COLLECTIVE(count, UNIT_COUNT, "count", "Kernels"),
		COLLECTIVE(time_ns, UNIT_NS, "time", "Any of them ran, or waited for another rank"),
		COLLECTIVE(hidden_ns, UNIT_NS, "hidden", "Compute ran as well"),
		COLLECTIVE(exposed_ns, UNIT_NS, "exposed", "No compute ran"),
		COLLECTIVE(hidden_percent, UNIT_PERCENT, "overlap", "`hidden_ns` as a share of `time_ns`"),
		COLLECTIVE(mean_ns, UNIT_NS, "mean", "Mean duration of a kernel"),
		COLLECTIVE(max_ns, UNIT_NS, "longest", "The longest duration"),
		{ NULL } },
	.private_columns = COLUMNS(PRIVATE_COLUMN(collective_row, process, UNIT_ID, ROLE_PROCESS)),
};

/* After "unknown", a name comes before any that is a prefix of it. */
static const char *const kinds[] = {
	"unknown", "all_reduce", "all_gather", "all_to_all", "reduce_scatter", "reduce",
	"broadcast", "gather", "scatter", "send_recv", "send", "recv", "barrier",
};
/* clang-format on */
G_STATIC_ASSERT(G_N_ELEMENTS(kinds) == COLLECTIVE_COUNT);

uint32_t collective_kind_of(const struct collective_row *row)
{
	uint32_t kind = COLLECTIVE_COUNT - 1;
	while (kind > 0 && g_strcmp0(kinds[kind], row->collective) != 0)
		kind--;
	return kind;
}

struct collective {
	int64_t count, timed, sum_ns, max_ns;
	struct interval_union alone, with_compute;
};

struct device_collectives {
	bool communicates;
	uint32_t process;
	struct interval_union compute;
	struct collective by_kind[COLLECTIVE_COUNT];
};

struct collectives {
	const struct catalog *catalog;
	struct device_collectives devices[];
};

static void *create(const struct report *report)
{
	struct collectives *collectives =
		g_malloc0(sizeof(*collectives) +
			  report->catalog->devices->len * sizeof(struct device_collectives));
	collectives->catalog = report->catalog;
	return collectives;
}

/* "AllReduce", "allreduce" and "_all_reduce" all begin with "all_reduce". */
static bool begins_with(const char *text, const char *kind)
{
	for (; *kind; kind++) {
		text += strspn(text, "_");
		if (*kind != '_' && g_ascii_tolower(*text++) != *kind)
			return false;
	}
	return true;
}

/* The kind whose name follows the mark in a text. */
static uint32_t kind_after(const char *text, const char *mark)
{
	const char *found = text ? strstr(text, mark) : NULL;
	for (uint32_t kind = 1; found && kind < COLLECTIVE_COUNT; kind++) {
		if (begins_with(found + strlen(mark), kinds[kind]))
			return kind;
	}
	return 0;
}

static uint32_t kind_of(const struct catalog *catalog, const struct record *kernel)
{
	for (uint32_t index = kernel->scope; index;) {
		struct scope scope = scopes_get(catalog->scopes, index);
		const char *name = names_text(catalog->names, scope.name);
		if (name && g_str_has_prefix(name, "nccl")) {
			uint32_t kind =
				kind_after(name, name[strlen("nccl")] == ':' ? ":" : "nccl");
			if (kind)
				return kind;
		}
		index = scope.parent;
	}
	return kind_after(names_text(catalog->names, kernel->name), "Kernel_");
}

static void add(void *state, const struct sample *sample)
{
	struct collectives *collectives = state;
	const struct record *record = sample->record;
	struct device_collectives *device = &collectives->devices[record->device];
	if (record->class == CLASS_COMPUTE) {
		union_add(&device->compute, sample->time);
		for (int kind = 0; device->communicates && kind < COLLECTIVE_COUNT; kind++)
			union_add(&device->by_kind[kind].with_compute, sample->time);
		return;
	}

	for (int kind = 0; !device->communicates && kind < COLLECTIVE_COUNT; kind++)
		device->by_kind[kind].with_compute = device->compute;
	if (!device->communicates)
		device->process = record->process;
	device->communicates = true;
	struct collective *collective = &device->by_kind[kind_of(collectives->catalog, record)];
	union_add(&collective->alone, sample->time);
	union_add(&collective->with_compute, sample->time);
	collective->count += sample->counted;
	if (sample->counted && !record->untimed) {
		collective->timed++;
		add_capped(&collective->sum_ns, span_ns(record->time));
		collective->max_ns = MAX(collective->max_ns, span_ns(record->time));
	}
}

static int compare_collectives(const void *left, const void *right)
{
	const struct collective_row *a = left, *b = right;
	return a->exposed_ns != b->exposed_ns ? ORDER(b->exposed_ns, a->exposed_ns)
					      : ORDER(collective_kind_of(a), collective_kind_of(b));
}

static void finish(void *state, struct report *report)
{
	const struct collectives *collectives = state;
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		const struct device_collectives *device = &collectives->devices[i];
		for (uint32_t kind = 0; kind < COLLECTIVE_COUNT; kind++) {
			const struct collective *collective = &device->by_kind[kind];
			struct collective_row row = {
				.row = { i },
				.collective = kinds[kind],
				.count = collective->count,
				.time_ns = collective->alone.total_ns,
				.hidden_ns = union_shared_ns(collective->alone, device->compute,
							     collective->with_compute),
				.mean_ns = collective->timed
						   ? collective->sum_ns / collective->timed
						   : NO_VALUE,
				.max_ns = collective->timed ? collective->max_ns : NO_VALUE,
				.process = device->process,
			};
			row.exposed_ns = row.time_ns - row.hidden_ns;
			row.hidden_percent = percent(row.hidden_ns, row.time_ns);
			if (row.count || row.time_ns)
				report_add_row(report, &collective_table, &row);
		}
	}
	report_sort(report, &collective_table, compare_collectives);
}

const struct metric collectives_metric = {
	.tables = TABLES(&collective_table),
	.types = RECORD_BIT(RECORD_KERNEL),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = g_free,
};
