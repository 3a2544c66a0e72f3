/* Reads the files that `cutide report --format summary` writes, plain or gzip. */
#pragma once

#include "analysis/summary/merger.h"

/* Adds a summary to the merger. An error names the file. */
bool summary_read(struct merger *merger, const char *path, GError **error);

/* Whether the file begins as a summary does. */
bool summary_recognise(const char *path);
