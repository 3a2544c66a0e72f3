#include "analysis/order/cycles.h"

#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/order/intake.h"

struct cycle {
	struct process *process; /* weak */
	struct span time;	 /* with its base */
	bool followed;
};

static int compare_identities(const struct process *a, const struct process *b)
{
	return ORDER(a->pid, b->pid) ?: g_strcmp0(a->host, b->host) ?: g_strcmp0(a->rank, b->rank);
}

bool cycles_alike(const struct process *a, const struct process *b)
{
	return a->is_cycle && b->is_cycle && compare_identities(a, b) == 0;
}

static int compare_cycles(const void *left, const void *right)
{
	const struct cycle *a = left, *b = right;
	return compare_identities(a->process, b->process)
		       ?: ORDER(a->time.start_ns, b->time.start_ns)
				  ?: ORDER(a->process->id, b->process->id);
}

/*
 * Runs in a container often have one pid. A new run starts both counts again. A new profiler in the
 * same process does so with its steps alone, and CUPTI, once torn down, with its ids alone.
 */
static bool is_new_run(const struct process *before, const struct process *after)
{
	return after->cycle.first_step && after->cycle.first_step <= before->cycle.first_step &&
	       after->cycle.first_correlation <= before->cycle.last_correlation;
}

static void move_definitions(GHashTable *into, GHashTable *from, size_t value_bytes)
{
	void *key, *value;
	FOR_EACH_ENTRY(from, key, value)
		if (!g_hash_table_contains(into, key))
			g_hash_table_insert(into, key,
					    value_bytes ? g_memdup2(value, value_bytes) : value);
}

static void absorb(struct process *whole, struct process *part)
{
	part->whole = whole;
	whole->ended |= part->ended;
	whole->has_calls |= part->has_calls;
	whole->has_work |= part->has_work;
	whole->has_steps |= part->has_steps;
	whole->has_stacks |= part->has_stacks;
	whole->program = whole->program ?: part->program;
	move_definitions(whole->threads, part->threads, 0);
	move_definitions(whole->streams, part->streams, sizeof(struct stream));
	for (guint i = 0; i < part->notices->len; i++)
		process_add_notice(whole, g_array_index(part->notices, struct notice, i));

	void *ordinal;
	struct device *device;
	FOR_EACH_ENTRY(part->ordinals, ordinal, device) {
		struct device *same = g_hash_table_lookup(whole->ordinals, ordinal);
		if (same) {
			same->used |= device->used;
			device->used = false;
		} else {
			device->first_process = whole;
			g_hash_table_insert(whole->ordinals, ordinal, device);
		}
	}
}

static void follow(struct cycle *before, const struct cycle *after)
{
	struct process *whole = before->process->whole ?: before->process;
	before->followed = whole->watched = true;
	coverage_add_window(&whole->coverage, before->time);
	coverage_add_window(&whole->coverage, after->time);
	absorb(whole, after->process);
}

void cycles_join(struct catalog *catalog)
{
	g_autoptr(GArray) cycles = g_array_new(false, false, sizeof(struct cycle));
	for (guint i = 0; i < catalog->processes->len; i++) {
		struct process *process = catalog_process(catalog, i);
		struct cycle cycle = { process, process->cycle.time };
		if (span_ns(cycle.time) > 0 && span_shift(&cycle.time, process->base_ns, 0))
			g_array_append_val(cycles, cycle);
	}
	g_array_sort(cycles, compare_cycles);
	struct cycle *all = (void *)cycles->data;
	for (guint i = 1; i < cycles->len; i++) {
		for (guint n = i; n-- > 0 && cycles_alike(all[n].process, all[i].process);) {
			if (all[n].followed || all[n].time.end_ns > all[i].time.start_ns)
				continue;
			if (!is_new_run(all[n].process, all[i].process))
				follow(&all[n], &all[i]);
			break;
		}
	}
	for (guint i = catalog->processes->len; i-- > 0;)
		if (catalog_process(catalog, i)->whole)
			g_ptr_array_remove_index(catalog->processes, i);
}
