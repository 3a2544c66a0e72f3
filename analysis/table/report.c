#include "analysis/table/report.h"

#include "analysis/base/compare.h"

static void table_free(void *table)
{
	g_array_unref(((struct table *)table)->rows);
	g_free(table);
}

struct report *report_new(void)
{
	struct report *report = g_new0(struct report, 1);
	report->tables = g_ptr_array_new_with_free_func(table_free);
	report->private_tables = g_ptr_array_new_with_free_func(table_free);
	report->notes = g_ptr_array_new();
	report->texts = g_string_chunk_new(4096);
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

GPtrArray *report_summary_tables(const struct report *report)
{
	GPtrArray *tables = g_ptr_array_new();
	for (guint i = 0; i < report->tables->len; i++)
		if (((struct table *)report->tables->pdata[i])->def->owner != OWNER_REPORT)
			g_ptr_array_add(tables, report->tables->pdata[i]);
	g_ptr_array_extend(tables, report->private_tables, NULL, NULL);
	return tables;
}

void report_free(struct report *report)
{
	g_ptr_array_unref(report->tables);
	g_ptr_array_unref(report->private_tables);
	g_ptr_array_unref(report->notes);
	g_string_chunk_free(report->texts);
	g_clear_pointer(&report->overview, report->free_overview);
	g_clear_pointer(&report->sketch, report->free_overview);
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

guint report_owner_count(const struct report *report, enum owner kind)
{
	if (kind == OWNER_REPORT)
		return 1;
	return (kind == OWNER_DEVICE ? report->catalog->devices : report->catalog->processes)->len;
}

const char *report_owner_label(const struct report *report, const struct table_def *def,
			       const void *row)
{
	uint32_t owner = ((const struct row *)row)->owner;
	if (def->owner == OWNER_DEVICE)
		return catalog_device(report->catalog, owner)->label;
	return def->owner == OWNER_PROCESS ? catalog_process(report->catalog, owner)->label : NULL;
}
