#pragma once

#include "analysis/render/page_data.h"
#include "analysis/table/report.h"

/* Writes the report's timeline as the TimelineData of page/types.js. */
void put_overview(struct page_data *data, const struct report *report);
