/*
 * Paragraphs and tables as GitHub's Markdown, for a comment on a pull request. Text from a trace
 * stays text: it makes no markup, link or mention.
 */
#pragma once

#include "analysis/render/render.h"

/* Takes the arguments of write_paragraph(). A lead makes it an item of a list, and else it is bold.
 */
void write_markdown_paragraph(FILE *file, size_t width, const char *lead, size_t indent,
			      const char *text);

/* The rows and columns that write_text_table() shows, folded away under the table's title. */
void write_markdown_table(const struct report *report, const struct table *table,
			  const struct render_options *options, FILE *file);
