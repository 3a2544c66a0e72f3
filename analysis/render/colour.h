/* Colours of the text report. They only stress what the words and the symbols already say. */
#pragma once

#include "analysis/render/render.h"

#define PLAIN "0"
#define BOLD "1"
#define FAINT "2"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"
#define BLUE "34"
#define MAGENTA "35"
#define CYAN "36"

/* What follows has this look alone. End with PLAIN. */
static inline void set_colour(const struct render_options *options, const char *look, FILE *file)
{
	if (options->colour)
		fprintf(file, "\x1b[0;%sm", look);
}
