/* The table `call_tree` as a tree to read. render.h has its form for flame graphs. */
#pragma once

#include "analysis/render/render.h"

/* Shows the greatest rows, indented, without those that only pass all on to one callee. */
void write_text_tree(const struct report *report, const struct render_options *options, FILE *file);
