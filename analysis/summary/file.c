#include "analysis/summary/file.h"

#include "analysis/base/error.h"
#include "analysis/summary/catalog_tables.h"
#include "analysis/summary/sketch_tables.h"
#include "analysis/table/json.h"

#define REMEDY "Copy it again, or summarise the traces again"

void write_summary(const struct report *report, const struct render_options *options, FILE *file)
{
	(void)options;
	g_autoptr(Report) own = report_new();
	own->options = report->options;
	catalog_tables_add(own);
	catalog_tables_fill(own, report->catalog);
	sketch_tables_add(own);
	sketch_tables_fill(own, report);

	g_autoptr(GPtrArray) tables = report_summary_tables(own);
	g_ptr_array_extend_and_steal(tables, report_summary_tables(report));
	json_write_summary(tables, report->catalog->first_activity_ns, file);
}

bool summary_recognise(const char *path)
{
	return json_read_tables(path, LAYOUT_SUMMARY, NULL, NULL, NULL).has_layout;
}

static guint count_tables_and_columns(const GPtrArray *tables)
{
	guint count = tables->len;
	for (guint i = 0; i < tables->len; i++) {
		g_autoptr(GPtrArray) columns =
			table_all_columns(((struct table *)tables->pdata[i])->def);
		count += columns->len;
	}
	return count;
}

/* NULL if the summary is whole. The caller owns the result. */
static char *find_fault(const struct json_file *file, const char *path, const GError *cause)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR) ||
	    (file->has_text && !file->has_layout && file->status != JSON_CUT_OFF))
		return g_strdup(
			"it is not a summary. `cutide report TRACE --format summary -o FILE` "
			"makes one, and `cutide report` itself takes many traces");
	if (file->version > SUMMARY_VERSION)
		return g_strdup_printf("it is a summary of version %" G_GINT64_FORMAT
				       ", and this cutide reads up to %d. Use a newer cutide, or "
				       "summarise the traces with this one",
				       file->version, SUMMARY_VERSION);
	if (file->status == JSON_CUT_OFF)
		return g_strdup("it is cut off. " REMEDY);
	if (cause)
		return g_strdup(cause->message);
	return file->checksum_matches
		       ? NULL
		       : g_strdup("its checksum is wrong, so it was changed or damaged. " REMEDY);
}

bool summary_read(struct merger *merger, const char *path, GError **error)
{
	g_autoptr(GError) cause = NULL;
	const GPtrArray *tables = merger_tables(merger);
	merger_begin(merger, path);
	struct json_file file =
		json_read_tables(path, LAYOUT_SUMMARY, tables, merger_texts(merger), &cause);
	g_autofree char *fault = find_fault(&file, path, cause);
	if (!fault && merger_end(merger, &cause)) {
		if (file.unknown > 0 || file.known != count_tables_and_columns(tables))
			merger_note_release(merger, file.release);
		return true;
	}
	return FAIL(error, "cannot read %s: %s", path, fault ? fault : cause->message);
}
