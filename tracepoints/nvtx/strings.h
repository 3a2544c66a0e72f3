/* NVTX's strings: converting wide ones, and interning registered ones. Any thread may call. */
#pragma once

#include <wchar.h>

/* Writes UTF-8 whatever the locale, as much as fits in `size`, and returns `text`. */
char *strings_narrow(const wchar_t *wide, char *text, size_t size);

/* A copy that lasts for ever and is the same for equal strings; NULL without memory or text. */
const char *strings_intern(const char *text);
