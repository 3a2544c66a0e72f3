/* The export's tables that records refer to, and what the report says of the whole trace. */
#pragma once

#include "analysis/export/database.h"
#include "analysis/table/report.h"

/* The report has its conclusions. */
void export_catalog_tables(struct database *database, const struct report *report);
