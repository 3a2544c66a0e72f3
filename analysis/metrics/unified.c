/* Unified memory: page faults, and migrations by direction and cause. */
#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/throughput.h"

struct unified_row {
	struct row row;
	int64_t gpu_faults, gpu_fault_ns, cpu_faults, on_demand_bytes, prefetched_bytes;
};

#define UNIFIED(...) COLUMN(unified_row, __VA_ARGS__)

static const struct table_def unified_table = {
	.key = "unified_memory",
	.title = "Unified memory",
	.meaning = "Paging of managed memory. It is not traced where the platform refuses its "
		   "counters, or in an import that has none.",
	.owner = OWNER_PROCESS,
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct unified_row),
	.columns = COLUMNS(
		UNIFIED(gpu_faults, UNIT_COUNT, "GPU faults", "Page faults on a GPU"),
		UNIFIED(gpu_fault_ns, UNIT_NS, "serving them", "Any of those was being served"),
		UNIFIED(cpu_faults, UNIT_COUNT, "CPU faults", "Page faults on the CPU"),
		UNIFIED(on_demand_bytes, UNIT_BYTES, "on demand",
			"Bytes that migrated for any cause but a prefetch"),
		UNIFIED(prefetched_bytes, UNIT_BYTES, "prefetched",
			"Bytes that the program prefetched")),
};

struct migration_row {
	struct row row;
	uint32_t order;
	const char *direction, *cause;
	int64_t count, bytes, time_ns;
	double gb_per_s;
};

#define MIGRATION(...) COLUMN(migration_row, __VA_ARGS__)

static const struct table_def migration_table = {
	.key = "migrations",
	.title = "Migrations",
	.meaning = "Managed memory that moved. Only prefetches also count as copies.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct migration_row),
	.columns = COLUMNS(
		MIGRATION(direction, UNIT_TEXT, "direction", "`h2d`, `d2h`, `p2p` or `unknown`"),
		MIGRATION(cause, UNIT_TEXT, "cause",
			  "`prefetch`, `fault`, `speculative` (the driver's guess at the "
			  "next fault), `eviction`, `access_counters` or `unknown`"),
		MIGRATION(count, UNIT_COUNT, "count", "Pieces that the driver moved"),
		MIGRATION(bytes, UNIT_BYTES, "size", "Their bytes"),
		MIGRATION(time_ns, UNIT_NS, "time",
			  "Any of them moved, which leaves out the time to serve faults"),
		MIGRATION(gb_per_s, UNIT_GB_PER_S, "GB/s",
			  "Bytes ÷ union of time, of those with a size and a positive "
			  "duration")),
};

struct paging {
	struct unified_row row;
	struct interval_union gpu_faults;
	bool paged, has_managed;
};

struct unified {
	struct paging *processes;
	GHashTable *migrations; /* device, direction and cause -> struct throughput * */
};

static void *create(const struct report *report)
{
	struct unified *unified = g_new(struct unified, 1);
	*unified = (struct unified){ g_new0(struct paging, report->catalog->processes->len),
				     pair_table_new(g_free) };
	return unified;
}

static void add_fault(struct paging *paging, const struct sample *sample)
{
	bool on_gpu = sample->record->kind == FAULT_GPU;
	if (on_gpu)
		union_add(&paging->gpu_faults, sample->time);
	if (sample->counted)
		add_capped(on_gpu ? &paging->row.gpu_faults : &paging->row.cpu_faults,
			   sample->record->data.count);
}

static void add(void *state, const struct sample *sample)
{
	struct unified *unified = state;
	const struct record *record = sample->record;
	struct paging *paging = &unified->processes[record->process];
	if (record->type == RECORD_ALLOCATION) {
		paging->has_managed |= record->data.memory == MEMORY_MANAGED ||
				       record->data.memory == MEMORY_MANAGED_STATIC;
	} else if (record->type == RECORD_FAULT) {
		paging->paged = true;
		add_fault(paging, sample);
	} else if (record->type == RECORD_MIGRATION || record_is_prefetch(record)) {
		paging->paged = true;
		throughput_add(pair_table_get_or_add(unified->migrations, record->device,
						     record->data.direction << 8 | record->kind,
						     sizeof(struct throughput)),
			       sample);
		if (sample->counted)
			add_capped(record_is_prefetch(record) ? &paging->row.prefetched_bytes
							      : &paging->row.on_demand_bytes,
				   record->data.bytes);
	}
}

/* Our bridge says so if it lacks the counters. An import without paging may just lack them. */
static bool traced(const struct process *process, const struct paging *paging)
{
	if (process_noticed(process, NOTICE_NO_UNIFIED))
		return false;
	return paging->paged || (process->source && g_str_has_prefix(process->source, "cupti") &&
				 !process_noticed(process, NOTICE_NO_GPU));
}

static int compare(const void *a, const void *b)
{
	return ORDER(((const struct migration_row *)a)->order,
		     ((const struct migration_row *)b)->order);
}

static void finish(void *state, struct report *report)
{
	const struct unified *unified = state;
	bool used = false;
	for (uint32_t i = 0; i < report->catalog->processes->len; i++) {
		const struct paging *paging = &unified->processes[i];
		struct unified_row row = paging->row;
		row.gpu_fault_ns = paging->gpu_faults.total_ns;
		if (!traced(catalog_process(report->catalog, i), paging))
			row.gpu_faults = row.gpu_fault_ns = row.cpu_faults = row.on_demand_bytes =
				row.prefetched_bytes = NOT_TRACED;
		row.row.owner = i;
		report_add_row(report, &unified_table, &row);
		used |= paging->paged || paging->has_managed;
	}
	report_table(report, unified_table.key)->quiet = !used;

	void *entry;
	const struct throughput *moved;
	FOR_EACH_ENTRY(unified->migrations, entry, moved) {
		uint32_t key = pair_second(entry);
		struct migration_row row = {
			.row = { pair_first(entry) },
			.order = key,
			.direction = direction_labels[key >> 8],
			.cause = migration_cause_labels[(uint8_t)key],
			.count = moved->count,
			.bytes = moved->bytes,
			.time_ns = moved->time.total_ns,
			.gb_per_s = throughput_gb_per_s(moved),
		};
		report_add_row(report, &migration_table, &row);
	}
	report_sort(report, &migration_table, compare);
}

static void destroy(void *state)
{
	struct unified *unified = state;
	g_free(unified->processes);
	pair_table_free(unified->migrations);
	g_free(unified);
}

const struct metric unified_metric = {
	.tables = TABLES(&unified_table, &migration_table),
	.types = RECORD_BIT(RECORD_COPY) | RECORD_BIT(RECORD_MIGRATION) | RECORD_BIT(RECORD_FAULT) |
		 RECORD_BIT(RECORD_ALLOCATION),
	.create = create,
	.add = add,
	.finish = finish,
	.destroy = destroy,
};
