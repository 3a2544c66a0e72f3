#include "analysis/overview/longest.h"

#include <string.h>

#include "analysis/base/labels.h"
#include "analysis/base/pair_table.h"
#include "analysis/metrics/collectives.h"
#include "analysis/metrics/memory_types.h"
#include "analysis/metrics/standstills.h"

/* Later rows get no instance. Those that the program names can take only half of them. */
#define MAX_ROWS 4096

struct longest {
	const struct catalog *catalog;
	GPtrArray *instances;
	GHashTable *by_row; /* weak */
	GHashTable *kinds;  /* for collective_kind_of() */
	guint named_rows;
};

/* Equal texts have one address: they are labels, or names of the catalog. */
static guint hash_row(const void *key)
{
	const struct longest_row *row = key;
	guint hash = g_direct_hash(row->table) + row->owner;
	for (int i = 0; i < LONGEST_KEYS; i++)
		hash = hash * 31 + g_direct_hash(row->keys[i]);
	return hash;
}

static gboolean same_row(const void *left, const void *right)
{
	const struct longest_row *a = left, *b = right;
	return a->table == b->table && a->owner == b->owner && a->group_size == b->group_size &&
	       memcmp((const void *)a->keys, (const void *)b->keys, sizeof(a->keys)) == 0;
}

struct longest *longest_new(const struct catalog *catalog)
{
	struct longest *longest = g_new(struct longest, 1);
	*longest = (struct longest){ catalog, g_ptr_array_new_with_free_func(g_free),
				     g_hash_table_new(hash_row, same_row), pair_table_new(NULL) };
	return longest;
}

void longest_free(struct longest *longest)
{
	g_ptr_array_unref(longest->instances);
	g_hash_table_unref(longest->by_row);
	g_hash_table_unref(longest->kinds);
	g_free(longest);
}

/* Returns the one that its row has already; or NULL, and adds this one if there is room. */
static struct longest_instance *get_or_add(struct longest *longest,
					   const struct longest_instance *instance)
{
	struct longest_instance *kept = g_hash_table_lookup(longest->by_row, &instance->row);
	if (kept || longest->instances->len == MAX_ROWS)
		return kept;
	kept = g_memdup2(instance, sizeof(*instance));
	g_ptr_array_add(longest->instances, kept);
	g_hash_table_insert(longest->by_row, &kept->row, kept);
	return NULL;
}

void longest_set_gap(struct longest *longest, uint32_t device, const char *cause, struct span gap)
{
	struct longest_instance instance = {
		{ "idle_causes", device, { cause } }, gap, false, device
	};
	struct longest_instance *kept = get_or_add(longest, &instance);
	if (kept)
		*kept = instance;
}

static void offer(struct longest *longest, const struct record *record, struct longest_row row)
{
	/* An allocation is drawn as its call. */
	bool allocation = record->type == RECORD_ALLOCATION;
	bool on_host = !record_has_device(record);
	struct longest_instance offered = { row, allocation ? record->call : record->time, on_host,
					    on_host ? record->process : record->device };
	struct longest_instance *kept = get_or_add(longest, &offered);
	if (kept && span_ns(offered.time) > span_ns(kept->time))
		*kept = offered;
}

static void offer_named(struct longest *longest, const struct record *record,
			struct longest_row row)
{
	guint before = longest->instances->len;
	if (longest->named_rows < MAX_ROWS / 2 || g_hash_table_contains(longest->by_row, &row))
		offer(longest, record, row);
	longest->named_rows += longest->instances->len - before;
}

static void add_collective(struct longest *longest, const struct record *record)
{
	const char *kind = collective_kind_labels[collective_kind_of(longest->catalog,
								     longest->kinds, record)];
	int64_t group_size = record->type == RECORD_COLLECTIVE ? record->collective.group_size : 0;
	offer(longest, record, (struct longest_row){ "collectives", record->device, { kind } });
	offer(longest, record,
	      (struct longest_row){ "matched_collectives", 0, { kind }, group_size });
}

static bool is_handshake(const struct record *record)
{
	return record->type == RECORD_SPIN ||
	       (record->type == RECORD_RANGE && record->kind == RANGE_WAIT) ||
	       (record->type == RECORD_MARK && record->kind == MARK_SIGNAL);
}

void longest_add(struct longest *longest, const struct sample *sample)
{
	const struct record *record = sample->record;
	const struct names *names = longest->catalog->names;
	uint32_t device = record->device, process = record->process;
	if (record->untimed)
		return;
	if (record_is(record, RECORD_COMMUNICATION) && record_is_collective(record))
		add_collective(longest, record);
	if (record_is(record, RECORD_MOVES_MEMORY)) {
		struct memory_type type = memory_type_of(record);
		offer(longest, record,
		      (struct longest_row){
			      "memory_types", device, { type.memory, type.use, type.declared } });
	}
	if (record->buffer && record_is(record, RECORD_WORK))
		offer_named(longest, record,
			    (struct longest_row){ "buffers",
						  process,
						  { names_text(names, record->buffer),
						    memory_labels[record->buffer_memory] } });
	if (is_handshake(record))
		offer_named(longest, record,
			    (struct longest_row){
				    "handshakes", process, { names_text(names, record->name) } });
	if (record->type == RECORD_SPIN)
		offer(longest, record, (struct longest_row){ "spin", device });
	if (record->type == RECORD_ALLOCATION && record->has_call)
		offer(longest, record,
		      (struct longest_row){
			      "allocations", process, { memory_labels[record->data.memory] } });
	if (record->type == RECORD_MIGRATION || record->type == RECORD_FAULT ||
	    record_is_prefetch(record))
		offer(longest, record, (struct longest_row){ "unified_memory", process });
	if (record->type == RECORD_GAP)
		offer(longest, record,
		      (struct longest_row){
			      "standstills", device, { gap_cause_label(record->kind) } });
}

GPtrArray *longest_instances(const struct longest *longest)
{
	return g_ptr_array_ref(longest->instances);
}
