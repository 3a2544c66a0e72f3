#pragma once

#include "analysis/render/render.h"

/* The margin of the first screen, in which its labels stand. */
#define TEXT_INDENT 8

/*
 * Draws what ran when, from the report's timeline: of one or two devices each stream, and of more
 * a line each.
 */
void write_text_overview(const struct report *report, const struct render_options *options,
			 FILE *file);
