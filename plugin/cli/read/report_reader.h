/* Reads a JSON report, plain or gzip, as a run to compare. */
#pragma once

#include "analysis/diff/run.h"

/*
 * `name` stands for the file in the run and in errors. Fails without setting `error` if nothing in
 * the file suggests that it is a report. The caller owns the result.
 */
struct run *report_read(const char *path, const char *name, GError **error);
