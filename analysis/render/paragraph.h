/* Word wrapping for the terminal. */
#pragma once

#include <stdio.h>

/* Stands for a space at which a line must not break. */
#define NO_BREAK "\u00A0"

/* Writes any text as printable lines within the width. `lead` starts the first, padded to `indent`.
 */
void write_paragraph(FILE *file, size_t width, const char *lead, size_t indent, const char *text);
