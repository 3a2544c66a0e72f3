/* What allocating cost, how much was held at once, and what was never freed. */
#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/metric.h"

struct allocation_row {
	struct row row;
	uint32_t order;
	const char *memory;
	int64_t allocations, bytes, allocate_ns, frees, free_ns, peak_bytes, unfreed, unfreed_bytes;
};

#define ALLOCATION(...) COLUMN(allocation_row, __VA_ARGS__)

static const struct table_def allocation_table = {
	.key = "allocations",
	.title = "Allocations",
	.meaning = "Memory taken from CUDA, by kind, over all the process's devices. Registered "
		   "memory counts as pinned, and a pool's as device. A range or a window sees only "
		   "its own allocations and frees.",
	.owner = OWNER_PROCESS,
	.row_bytes = sizeof(struct allocation_row),
	.columns = COLUMNS(
		ALLOCATION(memory, UNIT_TEXT, "memory", "The kind of memory"),
		ALLOCATION(allocations, UNIT_COUNT, "count", "Allocations"),
		ALLOCATION(bytes, UNIT_BYTES, "size", "Their bytes"),
		ALLOCATION(allocate_ns, UNIT_NS, "allocating",
			   "The sum of their calls' times, with any start-up that they set "
			   "off"),
		ALLOCATION(frees, UNIT_COUNT, NULL, "Frees"),
		ALLOCATION(free_ns, UNIT_NS, "freeing",
			   "The sum of their calls' times, with any wait for the GPU"),
		ALLOCATION(peak_bytes, UNIT_BYTES, "peak", "The most that was held at once"),
		ALLOCATION(unfreed, UNIT_COUNT, "never freed",
			   "Allocations with no free. None for variables, which last as "
			   "long as their code"),
		ALLOCATION(unfreed_bytes, UNIT_BYTES, "their size", "Their bytes")),
};

/* One kind of memory in one process. */
struct arena {
	struct allocation_row row;
	GHashTable *held; /* address -> bytes, both as pointers */
	int64_t held_bytes;
	struct span last_call;
};

static void arena_free(void *data)
{
	pair_table_free(((struct arena *)data)->held);
	g_free(data);
}

static bool is_variable(enum memory_kind memory)
{
	return memory == MEMORY_DEVICE_STATIC || memory == MEMORY_MANAGED_STATIC;
}

/* A call counts once, however many blocks it takes or frees. */
static void add_call(struct arena *arena, const struct record *record, int64_t *sum_ns)
{
	if (!record->has_call || (record->call.start_ns == arena->last_call.start_ns &&
				  record->call.end_ns == arena->last_call.end_ns))
		return;
	arena->last_call = record->call;
	add_capped(sum_ns, span_ns(record->call));
}

/* The state is a table: process, kind of memory -> struct arena *. */
static void add(void *state, const struct sample *sample)
{
	const struct record *record = sample->record;
	if (!sample->counted)
		return;
	struct arena *arena =
		pair_table_get_or_add(state, record->process, record->data.memory, sizeof(*arena));
	if (!arena->held)
		arena->held = pair_table_new(NULL);

	/* An address that is handed out again was freed, even if the trace does not show that. */
	void *address = (void *)record->data.address, *bytes;
	if (g_hash_table_steal_extended(arena->held, address, NULL, &bytes))
		arena->held_bytes -= MIN(arena->held_bytes, (int64_t)bytes);
	if (record->kind == ALLOCATION_FREED) {
		arena->row.frees++;
		add_call(arena, record, &arena->row.free_ns);
		return;
	}
	arena->row.allocations++;
	add_call(arena, record, &arena->row.allocate_ns);
	add_capped(&arena->row.bytes, record->data.bytes);
	g_hash_table_insert(arena->held, address, (void *)record->data.bytes);
	add_capped(&arena->held_bytes, record->data.bytes);
	arena->row.peak_bytes = MAX(arena->row.peak_bytes, arena->held_bytes);
}

static int compare(const void *a, const void *b)
{
	return ORDER(((const struct allocation_row *)a)->order,
		     ((const struct allocation_row *)b)->order);
}

static void finish(void *state, struct report *report)
{
	void *key;
	const struct arena *arena;
	FOR_EACH_ENTRY(state, key, arena) {
		struct allocation_row row = arena->row;
		row.row.owner = pair_first(key);
		row.order = pair_second(key);
		row.memory = memory_labels[row.order];
		row.unfreed = g_hash_table_size(arena->held);
		row.unfreed_bytes = arena->held_bytes;
		if (row.allocations && !row.allocate_ns)
			row.allocate_ns = NOT_TRACED;
		if (row.frees && !row.free_ns)
			row.free_ns = NOT_TRACED;
		if (is_variable(row.order))
			row.allocate_ns = row.free_ns = row.unfreed = row.unfreed_bytes = NO_VALUE;
		report_add_row(report, &allocation_table, &row);
	}
	report_sort(report, &allocation_table, compare);
}

const struct metric allocations_metric = {
	.tables = TABLES(&allocation_table),
	.types = RECORD_BIT(RECORD_ALLOCATION),
	.free_entry = arena_free,
	.add = add,
	.finish = finish,
};
