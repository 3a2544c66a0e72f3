/* Makes a name from a trace safe to show: one line that cannot steer a terminal. */
#pragma once

#include <stddef.h>

/*
 * Control and invisible characters become escapes such as \n and \x1B, and so do bytes that are
 * not UTF-8. Text wider than `width` columns is cut and ends in "…". The caller frees the result.
 */
char *printable(const char *text, size_t width);

/* The terminal columns that printable text takes. */
size_t printed_width(const char *text);
