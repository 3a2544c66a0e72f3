/* A table of the text report, laid out to fit the terminal. */
#pragma once

#include "analysis/render/render.h"

/* Writes the title and the columns that have a heading and some value, within the width. */
void write_text_table(const struct report *report, const struct table *table,
		      const struct render_options *options, FILE *file);
