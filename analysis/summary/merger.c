#include "analysis/summary/merger.h"

#include <inttypes.h>

#include "analysis/base/compare.h"
#include "analysis/base/error.h"
#include "analysis/base/printable.h"
#include "analysis/base/units.h"
#include "analysis/order/cycles.h"
#include "analysis/overview/overview.h"
#include "analysis/summary/catalog_tables.h"
#include "analysis/summary/sketch_tables.h"
#include "analysis/sweep/sweep.h"

#define NAME_WIDTH 100

struct merger {
	struct catalog *catalog;
	struct report *report, *store; /* the metrics' tables, and the summary's own */
	GPtrArray *tables;	       /* weak: of both */
	guint *first_rows;	       /* by table: of the summary that is being added */
	GPtrArray *names;	       /* of the summaries; in the store's texts */
	GHashTable *holders;	       /* a process's or a device's identity -> its summary */
	GArray *conflicts;
	const char *release_note;
	GStrv questions; /* those of the report's options */
};

struct merger *merger_new(void)
{
	struct merger *merger = g_new0(struct merger, 1);
	merger->catalog = catalog_new();
	merger->report = sweep_report_new(merger->catalog, (struct analysis_options){ 0 });
	merger->store = report_new();
	catalog_tables_add(merger->store);
	sketch_tables_add(merger->store);
	merger->tables = report_summary_tables(merger->store);
	g_ptr_array_extend_and_steal(merger->tables, report_summary_tables(merger->report));
	for (guint i = 0; i < merger->tables->len; i++)
		((struct table *)merger->tables->pdata[i])->quiet = true;
	merger->first_rows = g_new0(guint, merger->tables->len);
	merger->names = g_ptr_array_new();
	merger->holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	merger->conflicts = g_array_new(false, false, sizeof(struct conflict));
	return merger;
}

void merger_free(struct merger *merger)
{
	report_free(merger->report);
	catalog_free(merger->catalog);
	report_free(merger->store);
	g_ptr_array_unref(merger->tables);
	g_free(merger->first_rows);
	g_ptr_array_unref(merger->names);
	g_hash_table_unref(merger->holders);
	g_array_unref(merger->conflicts);
	g_strfreev(merger->questions);
	g_free(merger);
}

const GPtrArray *merger_tables(const struct merger *merger)
{
	return merger->tables;
}

const GArray *merger_conflicts(const struct merger *merger)
{
	return merger->conflicts;
}

GStringChunk *merger_texts(struct merger *merger)
{
	return merger->store->texts;
}

void merger_begin(struct merger *merger, const char *name)
{
	g_ptr_array_add(merger->names, (void *)report_text(merger->store, "%s", name));
	for (guint i = 0; i < merger->tables->len; i++)
		merger->first_rows[i] = ((struct table *)merger->tables->pdata[i])->rows->len;
}

void merger_note_release(struct merger *merger, const char *release)
{
	merger->release_note = report_text(
		merger->store,
		"A summary is from cutide %s, which has other figures than this one. Those that "
		"either lacks are missing for its hosts; summarise their traces again to get them.",
		release);
}

/* The rows that the latest summary added to a table. */
struct added {
	const struct table *table;
	guint first, count;
};

static struct added added_to(const struct merger *merger, const struct table_def *def)
{
	const struct table *table = report_table(merger->store, def->key);
	guint index = 0;
	g_ptr_array_find(merger->tables, table, &index);
	return (struct added){ table, merger->first_rows[index],
			       table->rows->len - merger->first_rows[index] };
}

/* How the indexes of one kind of owner change: by a map if there is one, else by adding. */
struct renumbering {
	guint count, base;
	const uint32_t *map;
};

static bool renumber(const struct renumbering *how, int64_t *index)
{
	if (*index < 0 || *index >= how->count)
		return false;
	*index = how->map ? how->map[*index] : how->base + *index;
	return true;
}

/* False if an index is out of range. `how` is by enum owner. */
static bool move_rows(struct table *table, guint first, const struct renumbering *how,
		      int64_t origin_ns)
{
	g_autoptr(GPtrArray) columns = table_all_columns(table->def);
	for (guint i = first; i < table->rows->len; i++) {
		struct row *row = (struct row *)table_row(table, i);
		int64_t owner = row->owner;
		if (!renumber(&how[table->def->owner], &owner))
			return false;
		row->owner = (uint32_t)owner;
		for (guint n = 0; n < columns->len; n++) {
			const struct column *column = columns->pdata[n];
			if (column->role == ROLE_PROCESS &&
			    !renumber(&how[OWNER_PROCESS], &CELL(int64_t, row, column)))
				return false;
			if (column->role == ROLE_INSTANT && cell_known(row, column))
				CELL(int64_t, row, column) -= origin_ns;
		}
	}
	return true;
}

/* Takes the identity. */
static void hold(struct merger *merger, char *identity, const char *kind, const char *name,
		 const char *host)
{
	guint self = merger->names->len - 1;
	void *holder;
	if (!g_hash_table_lookup_extended(merger->holders, identity, NULL, &holder)) {
		g_hash_table_insert(merger->holders, identity, GUINT_TO_POINTER(self));
		return;
	}
	g_free(identity);
	g_autofree char *what = g_strconcat(kind, " ", name, host ? " on " : "", host, NULL);
	g_autofree char *shown = printable(what, NAME_WIDTH);
	struct conflict conflict = { GPOINTER_TO_UINT(holder), self,
				     report_text(merger->store, "%s", shown) };
	g_array_append_val(merger->conflicts, conflict);
}

/* An earlier summary's process that one sweep might join with this one, or NULL. */
static const struct process *find_other_cycle(const struct process *process, struct added processes)
{
	for (guint i = 0; process->is_cycle && i < processes.first; i++) {
		const struct process *other =
			&((const struct stored_process *)table_row(processes.table, i))->process;
		if (cycles_alike(process, other) && (process->life.start_ns >= other->life.end_ns ||
						     other->life.start_ns >= process->life.end_ns))
			return other;
	}
	return NULL;
}

/* False if some device has no process. Uses are in the order of their devices. */
static bool find_conflicts(struct merger *merger, struct added processes, struct added devices)
{
	for (guint i = processes.first; i < processes.first + processes.count; i++) {
		const struct process *process =
			&((const struct stored_process *)table_row(processes.table, i))->process;
		g_autofree char *pid = g_strdup_printf("%" PRIu64, process->pid);
		hold(merger, g_strdup_printf("%" PRIx64, process->id), "the process", pid,
		     process->host);
		const struct process *cycle = find_other_cycle(process, processes);
		if (cycle)
			hold(merger, g_strdup_printf("%" PRIx64, cycle->id), "the process", pid,
			     process->host);
	}
	for (guint i = devices.first; i < devices.first + devices.count; i++) {
		const char *uuid =
			((const struct stored_device *)table_row(devices.table, i))->device.uuid;
		const struct use_row *use = report_row(merger->store, &use_table, i);
		if (!use)
			return false;
		const struct stored_process *user = table_row(processes.table, use->process);
		if (uuid)
			hold(merger, g_strjoin("\xff", "", uuid, user->process.host, NULL),
			     "the device", uuid, user->process.host);
	}
	return true;
}

bool merger_end(struct merger *merger, GError **error)
{
	struct added processes = added_to(merger, &stored_process_table),
		     devices = added_to(merger, &stored_device_table);
	const struct renumbering how[] = {
		[OWNER_REPORT] = { 1 },
		[OWNER_DEVICE] = { devices.count, devices.first },
		[OWNER_PROCESS] = { processes.count, processes.first },
	};
	bool sound = added_to(merger, &head_table).count == 1;
	for (guint i = 0; sound && i < merger->tables->len; i++)
		sound = move_rows(merger->tables->pdata[i], merger->first_rows[i], how, 0);
	if (sound && find_conflicts(merger, processes, devices))
		return true;
	return FAIL(error, "its tables do not fit each other. Summarise the traces again");
}

static const struct head_row *head_at(const struct merger *merger, guint index)
{
	return table_row(report_table(merger->store, head_table.key), index);
}

bool merger_lacks_names(const struct merger *merger)
{
	return merger->names->len > 1 &&
	       table_sum(report_table(merger->store, head_table.key), "undefined_names") > 0;
}

static char *describe(const struct head_row *head)
{
	struct selection selection = head->selection;
	GString *text = g_string_new(NULL);
	g_autofree char *range = selection.range ? printable(selection.range, NAME_WIDTH) : NULL;
	if (range)
		g_string_append_printf(text, " --range '%s'", range);
	if (selection.from_ns != NO_VALUE)
		g_string_append_printf(text, " --from %s", duration_text(selection.from_ns).text);
	if (selection.to_ns != NO_VALUE)
		g_string_append_printf(text, " --to %s", duration_text(selection.to_ns).text);
	if (selection.origin_ns)
		g_string_append_printf(text, " --origin %" PRId64, selection.origin_ns);
	g_auto(GStrv) globs = g_strsplit(head->communication ?: "", "\n", -1);
	for (char **glob = globs; *glob; glob++) {
		g_autofree char *shown = printable(*glob, NAME_WIDTH);
		g_string_append_printf(text, " --communication '%s'", shown);
	}
	g_auto(GStrv) questions = g_strsplit(head->questions ?: "", "\n", -1);
	for (char **question = questions; *question; question++) {
		g_autofree char *shown = printable(*question, NAME_WIDTH);
		g_string_append_printf(text, " --what-if '%s'", shown);
	}
	g_string_prepend(text, text->len ? "was made with" : "covers all of its traces");
	return g_string_free(text, false);
}

static bool check_selection(const struct merger *merger, guint index, GError **error)
{
	const char *first_name = merger->names->pdata[0], *name = merger->names->pdata[index];
	const struct head_row *head = head_at(merger, index);
	struct selection a = head_at(merger, 0)->selection, b = head->selection;
	if (g_strcmp0(a.range, b.range) != 0 || a.from_ns != b.from_ns || a.to_ns != b.to_ns ||
	    a.origin_ns != b.origin_ns ||
	    g_strcmp0(head_at(merger, 0)->questions, head->questions) != 0 ||
	    g_strcmp0(head_at(merger, 0)->communication, head->communication) != 0) {
		g_autofree char *first = describe(head_at(merger, 0)), *second = describe(head);
		return FAIL(
			error,
			"the summaries are of different selections: %s %s, and %s %s. Make them "
			"all with the same options",
			first_name, first, name, second);
	}
	int64_t origin_ns = catalog_tables_origin_ns(merger->store);
	if (selection_has_window(b) && head->catalog.events > 0 &&
	    head->catalog.first_activity_ns != origin_ns)
		return FAIL(
			error,
			"the window of %s counts from its own first activity, and not from that "
			"of all the traces. Make all the summaries again with --origin %" PRId64,
			name, origin_ns);
	return true;
}

static bool check(const struct merger *merger, GError **error)
{
	if (merger->conflicts->len > 0) {
		struct conflict conflict = g_array_index(merger->conflicts, struct conflict, 0);
		return FAIL(error,
			    "%s and %s both have %s, and times that may overlap cannot be added. "
			    "Leave one out, or make one summary of the traces of both",
			    (const char *)merger->names->pdata[conflict.first],
			    (const char *)merger->names->pdata[conflict.second], conflict.what);
	}
	for (guint i = 0; i < merger->names->len; i++)
		if (!check_selection(merger, i, error))
			return false;
	return true;
}

static int compare_owners(const void *a, const void *b)
{
	return ORDER(((const struct row *)a)->owner, ((const struct row *)b)->owner);
}

static void put_together(struct merger *merger)
{
	struct catalog *catalog = merger->catalog;
	struct new_indexes indexes = catalog_tables_restore(merger->store, catalog);
	const struct renumbering how[] = {
		[OWNER_REPORT] = { 1 },
		[OWNER_DEVICE] = { added_to(merger, &stored_device_table).table->rows->len, 0,
				   indexes.devices },
		[OWNER_PROCESS] = { catalog->processes->len, 0, indexes.processes },
	};
	for (guint i = 0; i < merger->tables->len; i++) {
		struct table *table = merger->tables->pdata[i];
		move_rows(table, 0, how, catalog->first_activity_ns);
		/* The sort is stable, so an owner's rows stay as its sweep ordered them. */
		g_array_sort(table->rows, compare_owners);
	}
	g_free(indexes.processes);
	g_free(indexes.devices);
	merger->report->options.selection = head_at(merger, 0)->selection;
	/* Only the text is needed again, for a summary of summaries. */
	merger->report->options.communication.all[0] = head_at(merger, 0)->communication;
	merger->questions = g_strsplit(head_at(merger, 0)->questions ?: "", "\n", MAX_QUESTIONS);
	for (guint i = 0; merger->questions[i]; i++)
		merger->report->options.questions.all[i] = merger->questions[i];
	merger->report->sketch = sketch_tables_restore(merger->store, catalog);
	merger->report->free_overview = overview_free;
}

const struct report *merger_finish(struct merger *merger, bool conclude, GError **error)
{
	if (!check(merger, error))
		return NULL;
	put_together(merger);
	if (!conclude)
		return merger->report;
	if (merger->catalog->events == 0) {
		FAIL(error, "nothing was recorded: the traces have no cutide events. Run the "
			    "program with `cutide record`, or enable the events `cutide*` and "
			    "load the bridge");
		return NULL;
	}
	if (!sweep_conclude(merger->report, error))
		return NULL;
	if (merger->release_note)
		report_note(merger->report, merger->release_note);
	return merger->report;
}
