/*
 * Completes the catalog: merges devices that are the same, and sorts and labels processes and
 * devices so that the order in which events arrived does not matter.
 */
#include <inttypes.h>

#include "analysis/base/compare.h"
#include "analysis/order/catalog.h"
#include "analysis/order/cycles.h"

static int compare_processes(const void *left, const void *right)
{
	const struct process *a = *(struct process *const *)left,
			     *b = *(struct process *const *)right;
	int order = ORDER(a->rank ? g_ascii_strtoull(a->rank, NULL, 10) : UINT64_MAX,
			  b->rank ? g_ascii_strtoull(b->rank, NULL, 10) : UINT64_MAX);
	order = order ? order : g_strcmp0(a->host, b->host);
	order = order ? order : ORDER(a->pid, b->pid);
	return order ? order : ORDER(a->id, b->id);
}

static int compare_devices(const void *left, const void *right)
{
	const struct device *a = *(struct device *const *)left, *b = *(struct device *const *)right;
	int order = ORDER(a->first_process->index, b->first_process->index);
	return order ? order : ORDER(a->ordinal, b->ordinal);
}

static void merge_devices(struct catalog *catalog)
{
	g_autoptr(GHashTable) by_identity =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_ptr_array_sort(catalog->device_definitions, compare_devices);
	for (guint i = 0; i < catalog->device_definitions->len; i++) {
		struct device *device = catalog->device_definitions->pdata[i], *same = NULL;
		struct process *process = (struct process *)device->first_process;
		if (!device->used) {
			g_hash_table_remove(process->ordinals, GUINT_TO_POINTER(device->ordinal));
			continue;
		}
		if (device->uuid) {
			char *identity = g_strjoin("\xff", device->uuid, process->host, NULL);
			same = g_hash_table_lookup(by_identity, identity);
			g_hash_table_insert(by_identity, identity, same ? same : device);
		}
		if (!same) {
			same = device;
			device->index = catalog->devices->len;
			g_ptr_array_add(catalog->devices, device);
		}
		g_hash_table_insert(process->ordinals, GUINT_TO_POINTER(device->ordinal), same);
		if (!g_ptr_array_find(process->devices, same, NULL)) {
			g_ptr_array_add(process->devices, same);
			same->users++;
		}
	}
}

enum detail {
	DETAIL_NONE,
	DETAIL_RANK,
	DETAIL_HOST,
	DETAIL_PID,
	DETAIL_NUMBER, /* tells any two apart */
};

static char *detailed(const char *base, const struct process *process, guint index,
		      enum detail detail)
{
	switch (detail) {
	case DETAIL_NONE:
		return g_strdup(base);
	case DETAIL_RANK:
		return process->rank ? g_strdup_printf("%s (rank %s)", base, process->rank)
				     : g_strdup(base);
	case DETAIL_HOST:
		return process->host ? g_strdup_printf("%s (%s)", base, process->host)
				     : g_strdup(base);
	case DETAIL_PID:
		return g_strdup_printf("%s (pid %" PRIu64 ")", base, process->pid);
	case DETAIL_NUMBER:
		return g_strdup_printf("%s (#%u)", base, index + 1);
	}
	g_assert_not_reached();
}

struct labelled {
	char *base;
	const struct process *process;
	const char **label;
};

/* Gives all of them the least detail that tells them apart. Frees the bases. */
static void label_all(struct names *names, struct labelled *all, guint count)
{
	enum detail detail = count > 1 && all[0].process->rank ? DETAIL_RANK : DETAIL_NONE;
	for (; detail < DETAIL_NUMBER; detail++) {
		g_autoptr(GHashTable) seen =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (guint i = 0; i < count; i++)
			g_hash_table_add(seen, detailed(all[i].base, all[i].process, i, detail));
		if (g_hash_table_size(seen) == count)
			break;
	}
	for (guint i = 0; i < count; i++) {
		g_autofree char *label = detailed(all[i].base, all[i].process, i, detail);
		*all[i].label = names_text(names, names_add(names, label));
		g_free(all[i].base);
	}
}

static void label_everything(struct catalog *catalog)
{
	guint processes = catalog->processes->len, devices = catalog->devices->len;
	g_autofree struct labelled *all = g_new(struct labelled, MAX(processes, devices));
	for (guint i = 0; i < processes; i++) {
		struct process *process = catalog_process(catalog, i);
		all[i] = (struct labelled){ g_strdup(process->program ? process->program
								      : "process"),
					    process, &process->label };
	}
	label_all(catalog->names, all, processes);
	for (guint i = 0; i < devices; i++) {
		struct device *device = catalog_device(catalog, i);
		all[i] = (struct labelled){ g_strdup_printf("GPU %u", device->ordinal),
					    device->first_process, &device->label };
	}
	label_all(catalog->names, all, devices);
}

/* A process in which CUPTI had to wait, and never got to trace, is not traced. */
static void settle_waiting(struct process *process)
{
	if (process->coverage.watermark_ns || process->has_work)
		return;
	for (guint i = 0; i < process->notices->len; i++) {
		struct notice *notice = &g_array_index(process->notices, struct notice, i);
		if (notice->kind == NOTICE_WAITING)
			notice->kind = NOTICE_NO_GPU;
		process->notice_kinds |= 1U << notice->kind;
	}
}

/* The bridge writes one of these at least each second, so the session took only a few events. */
static void doubt_bare_work(struct process *process)
{
	if (!process->work_from_lttng || process->source || process->started || process->ended ||
	    process->coverage.watermark_ns)
		return;
	const char *text = "The trace has its GPU work, but not the events that would show a loss. "
			   "Enable all of `cutide*`.";
	process_add_notice(process, (struct notice){ NOTICE_MAYBE_LOST, text });
}

static void remark(struct catalog *catalog, struct process *process, const char *text)
{
	text = names_text(catalog->names, names_add(catalog->names, text));
	process_add_notice(process, (struct notice){ NOTICE_REMARK, text });
}

static void resolve_addresses(struct catalog *catalog)
{
	const struct resolution *resolution = addresses_resolve(catalog->addresses);
	for (guint i = 0; i < resolution->resolved->len; i++)
		stacks_define(catalog->stacks,
			      &g_array_index(resolution->resolved, struct event, i));
	const struct event *missing = (void *)resolution->missing->data;
	for (guint i = 0; i < resolution->missing->len; i++) {
		stacks_define(catalog->stacks, &missing[i]);
		if (i > 0 && missing[i].file == missing[i - 1].file)
			continue;
		g_autofree char *text = g_strdup_printf(
			"%s is not on this host as it was when it ran, so no site lies in it.",
			missing[i].file);
		remark(catalog, catalog_get_or_add_process(catalog, missing[i].process), text);
	}
	if (!addresses_any(catalog->addresses) || resolution->missing->len > 0 ||
	    stacks_have_sites(catalog->stacks))
		return;
	for (guint i = 0; i < catalog->processes->len; i++)
		if (catalog_process(catalog, i)->has_stacks)
			remark(catalog, catalog_process(catalog, i),
			       "No call has a site, as in a stripped program. Building it with -g, "
			       "and without stripping, adds functions and lines.");
}

void catalog_complete(struct catalog *catalog)
{
	resolve_addresses(catalog);
	catalog->losses.undefined_names = names_complete(catalog->names);
	catalog->losses.grouped_names = names_grouped(catalog->names);
	cycles_join(catalog);
	g_ptr_array_sort(catalog->processes, compare_processes);
	for (guint i = 0; i < catalog->processes->len; i++) {
		struct process *process = catalog_process(catalog, i);
		process->index = i;
		process->last_device = NULL;
		settle_waiting(process);
		doubt_bare_work(process);
		coverage_complete(&process->coverage);
	}
	merge_devices(catalog);
	label_everything(catalog);
}

char *catalog_clocks(const struct catalog *catalog)
{
	g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
	guint unplaced = 0;
	for (guint i = 0; i < catalog->processes->len; i++) {
		const struct process *process = catalog_process(catalog, i);
		if (process->host)
			g_hash_table_add(hosts, (void *)process->host);
		else if (process->source)
			unplaced +=
				!process->clock || g_hash_table_add(files, (void *)process->clock);
	}
	if (g_hash_table_size(hosts) > 1)
		return g_strdup_printf("The traces are from %u hosts, each with its own clock",
				       g_hash_table_size(hosts));
	if (g_hash_table_size(hosts) + unplaced > 1)
		return g_strdup(
			"Not all traces name their host, so they may have different clocks");
	return NULL;
}
