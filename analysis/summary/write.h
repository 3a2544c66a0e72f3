#pragma once

#include "analysis/render/render.h"

/* Takes a report with a sketch of its timeline, and with no conclusions yet. */
void write_summary(const struct report *report, const struct render_options *options, FILE *file);
