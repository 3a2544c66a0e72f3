/* Writes a comparison with the report's own renderers. The caller checks the file for errors. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/render/render.h"

void diff_write_text(const struct diff *diff, const struct render_options *options, FILE *file);
void diff_write_markdown(const struct diff *diff, const struct render_options *options, FILE *file);
void diff_write_json(const struct diff *diff, const struct render_options *options, FILE *file);
