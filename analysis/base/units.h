/* Formatting and parsing of durations, sizes, counts and percentages for people. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `duration_text(ns).text` can be an argument. */
struct quantity {
	char text[64];
};

/* Three digits and a unit: "212 ms", "1.50 s", "512 MiB". */
struct quantity duration_text(int64_t ns);
struct quantity bytes_text(int64_t bytes);

/* A time from the origin, which may be negative, with so many more digits, down to the ns. */
struct quantity instant_text(int64_t ns, int more_digits);
#define MAX_MORE_DIGITS 9

/* With thousands apart: "12,345". */
struct quantity count_text(int64_t count);

/* With a noun: "1 copy", "12,345 copies". */
struct quantity counted_text(int64_t count, const char *one, const char *many);

/* Never rounds to 0% or 100% what is not exactly so. */
struct quantity percent_text(double percent);

/* Three significant digits, or all of the whole part. */
struct quantity real_text(double value);

/* Reads "1.5ms" or "0" exactly, dropping parts of a ns. Units are ns, us, µs, ms, s, min and h. */
bool duration_parse(const char *text, int64_t *ns);
