/*
 * The export: every record of a trace in an SQLite file, with what the report says of the whole.
 * docs/export.md defines its tables. Memory does not grow with the number of records.
 */
#pragma once

#include "analysis/order/ordering.h"
#include "analysis/table/report.h"

/* Takes all records of a finished ordering. A failure leaves no file, and replaces none. */
bool export_write(struct ordering *ordering, struct analysis_options options, const char *path,
		  GError **error);
