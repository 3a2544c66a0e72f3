/* The result of an analysis: the tables of all metrics, ready to be rendered. */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/report/table.h"

/* The part of a trace that a report covers. */
struct selection {
	const char *range;	/* NULL for all */
	int64_t from_ns, to_ns; /* after the first activity; NO_VALUE for no bound */
	int64_t origin_ns;	/* since 1970: it stands in for the first activity; 0 for none */
};

static inline bool selection_has_window(struct selection selection)
{
	return selection.from_ns != NO_VALUE || selection.to_ns != NO_VALUE;
}

struct report {
	const struct catalog *catalog; /* weak */
	struct selection selection;
	GPtrArray *tables; /* struct table *, in the order of the metrics */
	GPtrArray *notes;  /* what a reader should know before trusting it */
	GStringChunk *texts;
	struct timeline *timeline; /* owned; NULL unless the sweep was for a format that draws */
	GPtrArray *private_tables; /* struct table *: for conclusions only */
};

/* Has every table of every metric, empty. */
struct report *report_new(const struct catalog *catalog, struct selection selection);
void report_free(struct report *report);

/*
 * Draws every metric's conclusions from the tables that a sweep, or a merge of summaries, has
 * filled. Fails if the selected range is nowhere.
 */
bool report_conclude(struct report *report, GError **error);

/* Has no catalog and no tables. It takes those of OWNER_REPORT, for JSON and text tables. */
struct report *report_new_bare(struct selection selection);
void report_add_table(struct report *report, const struct table_def *def);

/* Adds a table that no format shows. */
void report_add_private_table(struct report *report, const struct table_def *def);

/* The tables that sweeps fill, and so summaries hold. The caller owns the array. */
GPtrArray *report_summary_tables(const struct report *report);

/* NULL if there is none with that key, private or not. */
struct table *report_table(const struct report *report, const char *key);

/* Appends a copy of a row struct. Unless rows are added by owner, report_sort() must follow. */
void report_add_row(struct report *report, const struct table_def *def, const void *row);

/* Orders the rows by owner, then by `compare`, which must leave no tie to the order of arrival. */
void report_sort(struct report *report, const struct table_def *def, GCompareFunc compare);

/* The first row of an owner, or NULL. */
const void *report_row(const struct report *report, const struct table_def *def, uint32_t owner);

/* A text that lasts as long as the report. */
G_GNUC_PRINTF(2, 3) const char *report_text(struct report *report, const char *format, ...);

/* Takes a text that lasts as long as the report. */
void report_note(struct report *report, const char *note);

/* The label of the device or process that a row belongs to; NULL if it belongs to the report. */
const char *report_owner_label(const struct report *report, const struct table_def *def,
			       const void *row);
