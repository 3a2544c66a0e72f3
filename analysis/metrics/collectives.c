/* Communication kernels by collective, and how much of each compute hid. */
#include "analysis/metrics/collectives.h"

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/order/communication.h"

/* clang-format off */
#define COLLECTIVE(...) COLUMN(collective_row, __VA_ARGS__)
const struct table_def collective_table = {
	.key = "collectives",
	.title = "Communication",
	.meaning = "[Communication kernels](ranks.md#communication-kernels) by collective, the most "
		   "exposed first. Collectives can run at once, so the rows may sum to more than `comm_ns`.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct collective_row),
	.columns = (const struct column[]){
		COLLECTIVE(collective, UNIT_TEXT, "collective",
			   "As PyTorch or NCCL declared it, else from the range that launched it "
			   "(`nccl:all_reduce`), else from the kernel's name, which NCCL may share between collectives; "
			   "else `unknown`"),
		COLLECTIVE(count, UNIT_COUNT, "count", "Kernels"),
		COLLECTIVE(time_ns, UNIT_NS, "time", "Any of them ran, or waited for another rank"),
		COLLECTIVE(hidden_ns, UNIT_NS, "hidden", "Compute ran as well"),
		COLLECTIVE(exposed_ns, UNIT_NS, "exposed", "No compute ran"),
		COLLECTIVE(hidden_percent, UNIT_PERCENT, "overlap", "`hidden_ns` as a share of `time_ns`"),
		COLLECTIVE(mean_ns, UNIT_NS, "mean", "Mean duration of a kernel"),
		COLLECTIVE(max_ns, UNIT_NS, "longest", "The longest duration"),
		COLLECTIVE(bytes, UNIT_BYTES, "size",
			   "The sum of their sizes, where the trace has them. A size is the larger of "
			   "one rank's input and output"),
		COLLECTIVE(group_size, UNIT_COUNT, "ranks", "The most ranks that one of them has"),
		COLLECTIVE(bus_gb_per_s, UNIT_GB_PER_S, "bus GB/s",
			   "[Bus bandwidth](ranks.md#sizes-and-bus-bandwidth) of those with a size, "
			   "over their whole time, waiting included"),
		{ NULL } },
	.private_columns = COLUMNS(PRIVATE_COLUMN(collective_row, process, UNIT_ID, ROLE_PROCESS)),
};
/* clang-format on */

struct collective {
	int64_t count, timed, sum_ns, max_ns, bytes, group_size;
	double bus_bytes, bus_ns;
	struct interval_union alone, with_compute;
};

struct device_collectives {
	bool communicates;
	uint32_t process;
	struct interval_union compute;
	struct collective by_kind[COLLECTIVE_KIND_COUNT];
};

struct collectives {
	const struct catalog *catalog;
	GHashTable *kinds; /* for collective_kind_of() */
	struct device_collectives devices[];
};

static void *create(const struct report *report)
{
	struct collectives *collectives =
		g_malloc0(sizeof(*collectives) +
			  report->catalog->devices->len * sizeof(struct device_collectives));
	collectives->catalog = report->catalog;
	collectives->kinds = pair_table_new(NULL);
	return collectives;
}

static void destroy(void *state)
{
	g_hash_table_unref(((struct collectives *)state)->kinds);
	g_free(state);
}

static enum collective_kind kind_by_name(const struct catalog *catalog, GHashTable *by_name,
					 uint32_t name, bool is_kernel)
{
	void *kind;
	if (!g_hash_table_lookup_extended(by_name, pair(name, is_kernel), NULL, &kind)) {
		const char *text = names_text(catalog->names, name) ?: "";
		kind = GUINT_TO_POINTER(is_kernel ? kernel_collective(text)
						  : range_collective(text));
		g_hash_table_insert(by_name, pair(name, is_kernel), kind);
	}
	return GPOINTER_TO_UINT(kind);
}

enum collective_kind collective_kind_of(const struct catalog *catalog, GHashTable *by_name,
					const struct record *record)
{
	enum collective_kind kind = record->type == RECORD_COLLECTIVE ? record->kind : 0;
	for (uint32_t index = record->scope; index && !kind;) {
		struct scope scope = scopes_get(catalog->scopes, index);
		kind = kind_by_name(catalog, by_name, scope.name, false);
		index = scope.parent;
	}
	return kind ?: kind_by_name(catalog, by_name, record->name, true);
}

double collective_bus_bytes(enum collective_kind kind, int64_t bytes, int64_t group_size)
{
	double others = group_size > 0 ? (double)(group_size - 1) / (double)group_size : 0;
	switch (kind) {
	case COLLECTIVE_ALL_REDUCE:
		return 2 * others * (double)bytes;
	case COLLECTIVE_ALL_GATHER:
	case COLLECTIVE_ALL_TO_ALL:
	case COLLECTIVE_REDUCE_SCATTER:
	case COLLECTIVE_GATHER:
	case COLLECTIVE_SCATTER:
		return others * (double)bytes;
	case COLLECTIVE_REDUCE:
	case COLLECTIVE_BROADCAST:
	case COLLECTIVE_SEND:
	case COLLECTIVE_RECV:
		return group_size == 1 ? 0 : (double)bytes;
	default:
		return 0;
	}
}

static void add_size(struct collective *collective, enum collective_kind kind,
		     const struct record *record)
{
	add_capped(&collective->bytes, record->collective.bytes);
	collective->group_size = MAX(collective->group_size, record->collective.group_size);
	double bus_bytes =
		collective_bus_bytes(kind, record->collective.bytes, record->collective.group_size);
	if (bus_bytes > 0 && span_ns(record->time) > 0) {
		collective->bus_bytes += bus_bytes;
		collective->bus_ns += (double)span_ns(record->time);
	}
}

static void add(void *state, const struct sample *sample)
{
	struct collectives *collectives = state;
	const struct record *record = sample->record;
	struct device_collectives *device = &collectives->devices[record->device];
	if (record->class == CLASS_COMPUTE) {
		union_add(&device->compute, sample->time);
		for (int kind = 0; device->communicates && kind < COLLECTIVE_KIND_COUNT; kind++)
			union_add(&device->by_kind[kind].with_compute, sample->time);
		return;
	}
	if (!record_is_collective(record))
		return;

	for (int kind = 0; !device->communicates && kind < COLLECTIVE_KIND_COUNT; kind++)
		device->by_kind[kind].with_compute = device->compute;
	if (!device->communicates)
		device->process = record->process;
	device->communicates = true;
	enum collective_kind kind =
		collective_kind_of(collectives->catalog, collectives->kinds, record);
	struct collective *collective = &device->by_kind[kind];
	union_add(&collective->alone, sample->time);
	union_add(&collective->with_compute, sample->time);
	collective->count += sample->counted;
	if (sample->counted && record->type == RECORD_COLLECTIVE)
		add_size(collective, kind, record);
	if (sample->counted && !record->untimed) {
		collective->timed++;
		add_capped(&collective->sum_ns, span_ns(record->time));
		collective->max_ns = MAX(collective->max_ns, span_ns(record->time));
	}
}

static int compare_collectives(const void *left, const void *right)
{
	const struct collective_row *a = left, *b = right;
	return ORDER(b->exposed_ns, a->exposed_ns) ?: g_strcmp0(a->collective, b->collective);
}

static void finish(void *state, struct report *report)
{
	const struct collectives *collectives = state;
	for (guint i = 0; i < report->catalog->devices->len; i++) {
		const struct device_collectives *device = &collectives->devices[i];
		for (uint32_t kind = 0; kind < COLLECTIVE_KIND_COUNT; kind++) {
			const struct collective *collective = &device->by_kind[kind];
			struct collective_row row = {
				.row = { i },
				.collective = collective_kind_labels[kind],
				.count = collective->count,
				.time_ns = collective->alone.total_ns,
				.hidden_ns = union_shared_ns(collective->alone, device->compute,
							     collective->with_compute),
				.mean_ns = collective->timed
						   ? collective->sum_ns / collective->timed
						   : NO_VALUE,
				.max_ns = collective->timed ? collective->max_ns : NO_VALUE,
				.bytes = collective->bytes ?: NO_VALUE,
				.group_size = collective->group_size ?: NO_VALUE,
				.bus_gb_per_s = collective->bus_ns > 0
							? collective->bus_bytes / collective->bus_ns
							: NO_REAL,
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
	.types = RECORD_COMMUNICATION,
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
