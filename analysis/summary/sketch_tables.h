/* Conversion of the sketch, which the text report draws, to tables of a summary, and back. */
#pragma once

#include "analysis/table/report.h"

void sketch_tables_add(struct report *store);
void sketch_tables_fill(struct report *store, const struct report *report);

/* The store's rows must have the catalog's indexes already. The caller owns the result. */
struct overview *sketch_tables_restore(const struct report *store, const struct catalog *catalog);
