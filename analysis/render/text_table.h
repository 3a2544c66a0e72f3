/* A table of the text report, laid out to fit the terminal. */
#pragma once

#include "analysis/render/render.h"

/* Writes the title and the columns that have a heading and some value, within the width. */
void write_text_table(const struct report *report, const struct table *table,
		      const struct render_options *options, FILE *file);

struct text_column {
	GPtrArray *cells; /* printable texts: the heading, then a cell for each row shown */
	size_t width;
	bool is_text, uncut;
};

/*
 * Those columns as struct text_column, with `top` rows of each owner or 0 for all. It adds to
 * `title` what it left out. The caller owns the result.
 */
GArray *text_table_cells(const struct report *report, const struct table *table, size_t top,
			 GString *title);
