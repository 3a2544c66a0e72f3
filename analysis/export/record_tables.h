/* The export's tables of records: one for each type, with the columns of record_columns.h. */
#pragma once

#include "analysis/export/database.h"
#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

struct record_tables;

/* Both arguments must outlive the result. */
struct record_tables *record_tables_new(struct database *database, const struct catalog *catalog);
void record_tables_free(struct record_tables *tables);

/* False if the database has failed. */
bool record_tables_add(struct record_tables *tables, const struct record *record);
