/* The reports that stay beside a new trace. */
#pragma once

#include "plugin/cli/findings.h"

#define REPORT_TEXT "report.txt"
#define REPORT_JSON "report.json"

/*
 * Reports on the trace in `folder` and saves both forms there; `show` also prints the text on
 * standard error. A trace without events gives findings_of_nothing() and no files. The caller owns
 * the result.
 */
struct findings *saved_report_make(const char *folder, bool show, GError **error);
