/* The advice section of the text report. */
#pragma once

#include "analysis/render/render.h"

/* The fixes with their savings, or the word that there are none, and the critical path. */
void write_text_advice(const struct report *report, const struct render_options *options,
		       FILE *file);

/* The answers to what-if questions, if any were asked. */
void write_text_answers(const struct report *report, const struct render_options *options,
			FILE *file);
