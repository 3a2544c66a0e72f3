/* The drawing of GPU activity in the text report. */
#pragma once

#include "analysis/render/render.h"

/* The margin of the first screen, in which its labels stand. */
#define TEXT_INDENT 8

/*
 * Draws the report's sketch. With one or two devices each stream gets a line; with more, each
 * device does.
 */
void write_text_overview(const struct report *report, const struct render_options *options,
			 FILE *file);
