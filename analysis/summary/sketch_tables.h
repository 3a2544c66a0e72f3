/*
 * Storing the sketch in a summary, and restoring it. The sketch is the small picture of GPU
 * activity that the text report draws: a struct overview (overview/overview.h). `store` is a report
 * that serves only to hold the summary's own tables.
 */
#pragma once

#include "analysis/table/report.h"

/* The first adds the empty tables, and the second fills them from the sketch of `report`. */
void sketch_tables_add(struct report *store);
void sketch_tables_fill(struct report *store, const struct report *report);

/* The merger must have renumbered the rows' devices and processes. The caller owns the result. */
struct overview *sketch_tables_restore(const struct report *store, const struct catalog *catalog);
