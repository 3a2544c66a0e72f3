/*
 * Conversion of the catalog and the selection to tables of a summary, and back. A member of the
 * catalog that has no column here is lost in a merge.
 */
#pragma once

#include "analysis/table/report.h"

/* One for each summary. */
struct head_row {
	struct row row;
	struct selection selection;
	struct catalog catalog;
	const char *communication; /* as communication_globs_text() gives it */
	const char *questions;	   /* a line each; NULL for none */
};

struct stored_process {
	struct row row;
	struct process process;
	int64_t notice_kinds;
};

struct stored_device {
	struct row row;
	struct device device;
};

/* A process's own number for a device. */
struct use_row {
	struct row row;
	int64_t process, ordinal;
};

extern const struct table_def head_table, stored_process_table, stored_device_table, use_table;

void catalog_tables_add(struct report *store);
void catalog_tables_fill(struct report *store, const struct catalog *catalog);

/* The catalog's index of each process and device, by its row in the store. Both are owned. */
struct new_indexes {
	uint32_t *processes, *devices;
};

/*
 * Fills and completes an empty catalog, which then borrows texts from the store. No process or
 * device may be there twice, and every index must be in range.
 */
struct new_indexes catalog_tables_restore(const struct report *store, struct catalog *catalog);

/* The first activity of all the summaries in the store. */
int64_t catalog_tables_origin_ns(const struct report *store);
