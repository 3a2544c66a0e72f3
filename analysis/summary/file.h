/*
 * Summary files, written and read. A summary holds the catalog, the sketch, and all rows that a
 * sweep leaves before the conclusions, each as a table. docs/merging.md describes the file.
 */
#pragma once

#include "analysis/render/render.h"
#include "analysis/summary/merger.h"

void write_summary(const struct report *report, const struct render_options *options, FILE *file);

/* Adds a summary, plain or gzip, to the merger. An error names the file. */
bool summary_read(struct merger *merger, const char *path, GError **error);

/* Whether the file begins as a summary does. */
bool summary_recognise(const char *path);
