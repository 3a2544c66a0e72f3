#include "analysis/render/markdown.h"

#include "analysis/base/printable.h"
#include "analysis/render/text_table.h"

#define MAX_PARAGRAPH_WIDTH 4000
#define MAX_CELL_WIDTH 100
#define WORD_JOINER "&#8288;"

/* Backslashes do not stop GitHub from linking @names, #numbers and addresses; a joiner does. */
static void put_text(FILE *file, const char *text, size_t width)
{
	g_autofree char *shown = printable(text, width);
	for (const char *at = shown; *at; at++) {
		if (strchr("\\`*_[]<>|~&$!#", *at))
			fputc('\\', file);
		fputc(*at, file);
		if (*at == '@' || *at == '#' || g_str_has_prefix(at, "://") ||
		    g_ascii_strncasecmp(at, "www.", strlen("www.")) == 0)
			fputs(WORD_JOINER, file);
	}
}

void write_markdown_paragraph(FILE *file, size_t width, const char *lead, size_t indent,
			      const char *text)
{
	(void)width, (void)indent;
	fprintf(file, *lead ? "- **%s** " : "**", lead);
	put_text(file, text, MAX_PARAGRAPH_WIDTH);
	fputs(*lead ? "\n" : "**\n\n", file);
}

void write_markdown_table(const struct report *report, const struct table *table,
			  const struct render_options *options, FILE *file)
{
	g_autoptr(GString) title = g_string_new(table->def->title);
	g_autoptr(GArray) built = text_table_cells(report, table, options->top, title);
	if (built->len == 0)
		return;
	const struct text_column *columns = &g_array_index(built, struct text_column, 0);
	fprintf(file, "\n<details><summary>%s</summary>\n\n", title->str);
	for (guint row = 0; row < columns[0].cells->len; row++) {
		for (guint i = 0; i < built->len; i++) {
			fputs("| ", file);
			put_text(file, columns[i].cells->pdata[row], MAX_CELL_WIDTH);
			fputc(' ', file);
		}
		fputs("|\n", file);
		for (guint i = 0; row == 0 && i < built->len; i++)
			fprintf(file, "|---%s%s", columns[i].is_text ? "" : ":",
				i + 1 < built->len ? "" : "|\n");
	}
	fputs("\n</details>\n", file);
}
