#include "analysis/render/call_tree.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/compare.h"
#include "analysis/base/printable.h"
#include "analysis/metrics/sites.h"
#include "analysis/render/text_table.h"

/* The text shows so many times the rows of a ranked table. */
#define TREE_FACTOR 2
#define MAX_NAME_WIDTH 1000
#define FORWARD "forward"

static const struct site_row *row_at(const struct table *table, size_t index)
{
	return table_row(table, index);
}

/* A summary may be damaged. */
static guint depth_of(const struct site_row *row, guint most)
{
	return (guint)CLAMP(row->depth, 0, most);
}

static bool only_passes_on(const struct table *table, size_t index, size_t end)
{
	const struct site_row *row = row_at(table, index);
	return index + 1 < end && row[1].depth > row->depth && row[1].calls == row->calls &&
	       row[1].gpu_ns == row->gpu_ns;
}

static bool is_module(const struct site_row *row)
{
	return row->function && !row->file;
}

static int compare_weights(const void *left, const void *right)
{
	const struct site_row *a = *(const void *const *)left, *b = *(const void *const *)right;
	return ORDER(site_weight(b), site_weight(a)) ?: ORDER(a, b);
}

/* Appends the chosen rows of one owner. */
static void choose_rows(const struct table *table, size_t first, size_t end, size_t limit,
			GArray *shown, GStringChunk *texts)
{
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();
	for (size_t i = first; i < end; i++)
		if (!limit || !only_passes_on(table, i, end))
			g_ptr_array_add(ranked, (void *)row_at(table, i));
	g_ptr_array_sort(ranked, compare_weights);
	g_autofree bool *chosen = g_new0(bool, end - first);
	for (size_t i = 0; i < ranked->len && (!limit || i < limit); i++)
		chosen[(const struct site_row *)ranked->pdata[i] - row_at(table, first)] = true;

	guint indents[MAX_STACK_DEPTH + 1] = { 0 };
	for (size_t i = first; i < end; i++) {
		struct site_row row = *row_at(table, i);
		guint depth = depth_of(&row, MAX_STACK_DEPTH - 1);
		indents[depth + 1] = indents[depth] + chosen[i - first];
		if (!chosen[i - first])
			continue;
		const char *label = row.name ?: "", *module = "";
		/* A module says more than the "forward" that it passes all on to. */
		if (i > first && !chosen[i - 1 - first] && is_module(row_at(table, i - 1)) &&
		    only_passes_on(table, i - 1, end) && g_str_has_prefix(label, FORWARD " ")) {
			module = row_at(table, i - 1)->function;
			label += strlen(FORWARD);
		}
		g_autofree char *name =
			g_strdup_printf("%*s%s%s", (int)indents[depth], "", module, label);
		row.name = g_string_chunk_insert(texts, name);
		g_array_append_val(shown, row);
	}
}

void write_text_tree(const struct report *report, const struct render_options *options, FILE *file)
{
	const struct table *table = report_table(report, call_tree_table.key);
	g_autoptr(GArray) shown = g_array_new(false, false, sizeof(struct site_row));
	g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
	for (size_t next = 0, first, count; next < table->rows->len; next = first + count) {
		count = table_rows_of(table, row_at(table, next)->row.owner, &first);
		choose_rows(table, first, first + count, TREE_FACTOR * options->top, shown, texts);
	}
	g_autoptr(GArray) columns = g_array_new(true, true, sizeof(struct column));
	for (const struct column *column = call_tree_table.columns; column->key; column++)
		if (column->unit != UNIT_ID && column->unit != UNIT_BYTES)
			g_array_append_vals(columns, column, 1);
	struct table_def def = call_tree_table;
	def.columns = (void *)columns->data;
	if (shown->len < table->rows->len)
		def.title = "Call tree, its greatest branches";
	write_text_table(report, &(struct table){ &def, shown }, options, file);
}

/* The format parts frames with semicolons, and has no way to escape one. */
static void append_frame(GString *line, const char *name)
{
	g_autofree char *shown = printable(name ?: "", MAX_NAME_WIDTH);
	g_string_append(line, line->len ? ";" : "");
	g_string_append(line, g_strdelimit(shown, ";", ','));
}

void write_folded(const struct report *report, const struct render_options *options, FILE *file)
{
	(void)options;
	const struct table *table = report_table(report, call_tree_table.key);
	const char *path[MAX_STACK_DEPTH] = { NULL };
	g_autoptr(GString) line = g_string_new(NULL);
	for (size_t i = 0; i < table->rows->len; i++) {
		const struct site_row *row = row_at(table, i);
		guint depth = depth_of(row, MAX_STACK_DEPTH - 1);
		path[depth] = row->name;
		if (row->self_gpu_ns <= 0)
			continue;
		g_string_truncate(line, 0);
		if (report->catalog->processes->len > 1)
			append_frame(line, report_owner_label(report, table->def, row));
		for (guint level = 0; level <= depth; level++)
			append_frame(line, path[level]);
		fprintf(file, "%s %" PRId64 "\n", line->str, row->self_gpu_ns);
	}
}
