/* Every kind of memory in one table: what the tracer measured beside what the program declared. */
#include "analysis/metrics/memory_types.h"

#include "analysis/base/compare.h"
#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/throughput.h"
#include "analysis/metrics/work_totals.h"

struct type_row {
	struct row row;
	uint32_t order;
	const char *memory, *use, *declared;
	int64_t count, bytes, time_ns;
	double gb_per_s;
};

#define TYPE(...) COLUMN(type_row, __VA_ARGS__)

static const struct table_def type_table = {
	.key = "memory_types",
	.title = "Memory types",
	.meaning =
		"Bytes and rates by kind of memory. A copy counts once, for the side that is not "
		"plain device memory, or else for its host side.",
	.owner = OWNER_DEVICE,
	.row_bytes = sizeof(struct type_row),
	.columns = COLUMNS(
		TYPE(memory, UNIT_TEXT, "memory", "The kind of memory"),
		TYPE(use, UNIT_TEXT, "use",
		     "A direction of copies and migrations, `memset` or `kernel`"),
		TYPE(count, UNIT_COUNT, "count", "Copies, migrations, memsets or declarations"),
		TYPE(bytes, UNIT_BYTES, "size", "Their bytes"),
		TYPE(time_ns, UNIT_NS, "time",
		     "Any of them ran. A kernel's whole time counts for each kind that it "
		     "declares"),
		TYPE(gb_per_s, UNIT_GB_PER_S, "GB/s",
		     "Bytes ÷ union of time, of those with a size and a positive duration"),
		TYPE(declared, UNIT_TEXT, "declared",
		     "What rests on the program's word: the `kind` of memory, or the "
		     "`bytes` too, and so the rate. None if all is measured")),
};

/* Uses follow on from the directions. */
enum {
	USE_MEMSET = DIRECTION_COUNT,
	USE_KERNEL,
};

enum declared {
	DECLARED_NOTHING,
	DECLARED_KIND,
	DECLARED_BYTES,
};

/* The state is a table: device, key -> struct throughput *. */
static uint32_t key_of(enum memory_kind memory, unsigned use, enum declared declared)
{
	return memory << 16 | use << 8 | declared;
}

static enum memory_kind copied_memory(const struct record *copy)
{
	bool down = copy->data.direction == DIRECTION_D2H;
	enum memory_kind near = down ? copy->data.dst : copy->data.src;
	enum memory_kind far = down ? copy->data.src : copy->data.dst;
	return far == MEMORY_DEVICE || far == MEMORY_UNKNOWN ? near : far;
}

static uint32_t classify(const struct record *record)
{
	if (record->type == RECORD_TRAFFIC)
		return key_of(record->kind, USE_KERNEL, DECLARED_BYTES);
	unsigned use = record->type == RECORD_MEMSET ? USE_MEMSET : record->data.direction;
	/* A declared kind is used only if it is one that a tracer cannot see. */
	if (record->buffer_memory > MEMORY_HOST)
		return key_of(record->buffer_memory, use, DECLARED_KIND);
	return key_of(use == USE_MEMSET ? record->data.dst : copied_memory(record), use,
		      DECLARED_NOTHING);
}

static struct memory_type type_of_key(uint32_t key)
{
	static const char *const declared_labels[] = { NULL, "kind", "bytes" };
	uint8_t use = (uint8_t)(key >> 8);
	return (struct memory_type){ memory_labels[key >> 16],
				     use == USE_KERNEL	 ? "kernel"
				     : use == USE_MEMSET ? "memset"
							 : direction_labels[use],
				     declared_labels[(uint8_t)key] };
}

struct memory_type memory_type_of(const struct record *record)
{
	return type_of_key(classify(record));
}

static void add(void *state, const struct sample *sample)
{
	throughput_add(pair_cache_get_or_add(sample->cache, state, sample->record->device,
					     classify(sample->record), sizeof(struct throughput)),
		       sample);
}

static int compare(const void *a, const void *b)
{
	return ORDER(((const struct type_row *)a)->order, ((const struct type_row *)b)->order);
}

static void finish(void *state, struct report *report)
{
	bool only_copies = true;
	void *entry;
	const struct throughput *moved;
	FOR_EACH_ENTRY(state, entry, moved) {
		uint32_t key = pair_second(entry);
		uint8_t use = (uint8_t)(key >> 8), declared = (uint8_t)key;
		struct memory_type type = type_of_key(key);
		struct type_row row = {
			.row = { pair_first(entry) },
			.order = key,
			.memory = type.memory,
			.use = type.use,
			.declared = type.declared,
			.count = moved->count,
			.bytes = declared == DECLARED_BYTES
					 ? moved->bytes
					 : traced_bytes(moved->bytes, moved->count),
			.time_ns = moved->time.total_ns,
			.gb_per_s = throughput_gb_per_s(moved),
		};
		report_add_row(report, &type_table, &row);
		only_copies &= !declared && use != USE_MEMSET;
	}
	report_sort(report, &type_table, compare);
	report_table(report, type_table.key)->quiet = only_copies;
}

const struct metric memory_types_metric = {
	.tables = TABLES(&type_table),
	.types = RECORD_MOVES_MEMORY,
	.free_entry = g_free,
	.add = add,
	.finish = finish,
};
