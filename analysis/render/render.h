/* Writes a report in one of its formats. The caller checks the file for errors. */
#pragma once

#include <stdio.h>

#include "analysis/table/report.h"

#define DEFAULT_TOP 10
/* Fields are only ever added, so this changes only if a promise has to be broken. */
#define JSON_SCHEMA 1

struct render_options {
	const char *table; /* CSV: this table alone, a column for each field; NULL for all */
	int64_t top;	   /* text: rows of a ranked table for each owner; 0 for all */
	size_t width;	   /* text: columns to fit */
	bool colour;	   /* text: with a terminal's colour codes */
};

/* From $COLUMNS or the terminal. A default if neither tells, or if the stream is NULL. */
size_t text_width(FILE *stream);

void write_text(const struct report *report, const struct render_options *options, FILE *file);
void write_json(const struct report *report, const struct render_options *options, FILE *file);
void write_csv(const struct report *report, const struct render_options *options, FILE *file);
void write_html(const struct report *report, const struct render_options *options, FILE *file);

/* Of a number that is not known: false if that is because it was not traced. */
bool cell_traced(const void *row, const struct column *column);

/* A known number or flag, as JSON and CSV have it. */
const char *cell_literal(const void *row, const struct column *column, char buffer[static 32]);
