/* The reports that stay beside a new trace. */
#pragma once

#include "plugin/cli/record/findings.h"

#define REPORT_TEXT "report.txt"
#define REPORT_JSON "report.json"

/*
 * Saves the JSON report on `trace` in `folder`. A trace without events gives findings_of_nothing()
 * and no file. The caller owns the result.
 */
struct findings *saved_report_json(const char *trace, const char *folder, GError **error);

/* Prints the text report on standard error, and saves it unless `folder` is NULL. */
bool saved_report_text(const char *trace, const char *folder, GError **error);
