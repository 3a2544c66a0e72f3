#include "analysis/report/report.h"

#include "analysis/compare.h"
#include "analysis/metrics/metric.h"
#include "analysis/selector.h"
#include "analysis/timeline/timeline.h"

static void table_free(void *table)
{
	g_array_unref(((struct table *)table)->rows);
	g_free(table);
}

struct report *report_new_bare(struct selection selection)
{
	struct report *report = g_new(struct report, 1);
	*report = (struct report){ NULL, selection, g_ptr_array_new_with_free_func(table_free),
				   g_ptr_array_new(), g_string_chunk_new(4096) };
	report->private_tables = g_ptr_array_new_with_free_func(table_free);
	return report;
}

static struct table *table_new(const struct table_def *def)
{
	struct table table = { def, g_array_new(false, false, (guint)def->row_bytes) };
	return g_memdup2(&table, sizeof(table));
}

void report_add_table(struct report *report, const struct table_def *def)
{
	g_ptr_array_add(report->tables, table_new(def));
}

void report_add_private_table(struct report *report, const struct table_def *def)
{
	g_ptr_array_add(report->private_tables, table_new(def));
}

struct report *report_new(const struct catalog *catalog, struct selection selection)
{
	struct report *report = report_new_bare(selection);
	report->catalog = catalog;
	for (const struct metric *const *metric = all_metrics; *metric; metric++) {
		for (const struct table_def *const *def = (*metric)->tables; *def; def++)
			report_add_table(report, *def);
		for (const struct table_def *const *def = (*metric)->private_tables; def && *def;
		     def++)
			report_add_private_table(report, *def);
	}
	return report;
}

GPtrArray *report_summary_tables(const struct report *report)
{
	GPtrArray *tables = g_ptr_array_new();
	for (guint i = 0; i < report->tables->len; i++)
		if (((struct table *)report->tables->pdata[i])->def->owner != OWNER_REPORT)
			g_ptr_array_add(tables, report->tables->pdata[i]);
	g_ptr_array_extend(tables, report->private_tables, NULL, NULL);
	return tables;
}

/* Leaves conclusions only what a summary holds, so that one run and a merge cannot differ. */
static void keep_summary(struct report *report)
{
	if (report->notes->len)
		g_error("a metric's `finish` added a note, which only its `conclude` may");
	for (guint i = 0; i < report->tables->len; i++) {
		struct table *table = report->tables->pdata[i];
		if (table->def->owner == OWNER_REPORT && table->rows->len)
			g_error("a metric's `finish` added to `%s`, which only its `conclude` may",
				table->def->key);
		table_keep_columns(table);
	}
	for (guint i = 0; i < report->private_tables->len; i++)
		table_keep_columns(report->private_tables->pdata[i]);
}

bool report_conclude(struct report *report, GError **error)
{
	if (!selector_check(report, error))
		return false;
	keep_summary(report);
	for (const struct metric *const *metric = all_metrics; *metric; metric++)
		if ((*metric)->conclude)
			(*metric)->conclude(report);
	return true;
}

void report_free(struct report *report)
{
	g_ptr_array_unref(report->tables);
	g_ptr_array_unref(report->private_tables);
	g_ptr_array_unref(report->notes);
	g_string_chunk_free(report->texts);
	g_clear_pointer(&report->timeline, timeline_free);
	g_free(report);
}

static struct table *find_table(const GPtrArray *tables, const char *key)
{
	for (guint i = 0; i < tables->len; i++) {
		struct table *table = tables->pdata[i];
		if (g_str_equal(table->def->key, key))
			return table;
	}
	return NULL;
}

struct table *report_table(const struct report *report, const char *key)
{
	return find_table(report->tables, key) ?: find_table(report->private_tables, key);
}

void report_add_row(struct report *report, const struct table_def *def, const void *row)
{
	g_array_append_vals(report_table(report, def->key)->rows, row, 1);
}

static int compare_rows(const void *a, const void *b, void *compare)
{
	int order = ORDER(((const struct row *)a)->owner, ((const struct row *)b)->owner);
	return order ? order : (*(GCompareFunc *)compare)(a, b);
}

void report_sort(struct report *report, const struct table_def *def, GCompareFunc compare)
{
	g_array_sort_with_data(report_table(report, def->key)->rows, compare_rows, &compare);
}

const void *report_row(const struct report *report, const struct table_def *def, uint32_t owner)
{
	const struct table *table = report_table(report, def->key);
	size_t first;
	return table_rows_of(table, owner, &first) ? table_row(table, first) : NULL;
}

const char *report_text(struct report *report, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return g_string_chunk_insert(report->texts, text);
}

void report_note(struct report *report, const char *note)
{
	g_ptr_array_add(report->notes, (void *)note);
}

const char *report_owner_label(const struct report *report, const struct table_def *def,
			       const void *row)
{
	uint32_t owner = ((const struct row *)row)->owner;
	if (def->owner == OWNER_DEVICE)
		return catalog_device(report->catalog, owner)->label;
	return def->owner == OWNER_PROCESS ? catalog_process(report->catalog, owner)->label : NULL;
}
