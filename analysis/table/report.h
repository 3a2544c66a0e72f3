/* A report: the tables that an analysis has filled, with its notes, ready to be rendered. */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/communication.h"
#include "analysis/table/table.h"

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

#define MAX_QUESTIONS 16

/* What-if questions, as advice/question.h reads them. They are borrowed. All zero is none. */
struct questions {
	const char *all[MAX_QUESTIONS + 1]; /* ended by NULL */
};

/* What the user asks of an analysis. Metrics and rules read it from the report. */
struct analysis_options {
	struct selection selection;
	struct communication_globs communication;
	struct questions questions;
};

typedef struct report {
	const struct catalog *catalog; /* weak; NULL if the tables do not come from a trace */
	struct analysis_options options;
	GPtrArray *tables;	   /* struct table *, in the order in which they are shown */
	GPtrArray *private_tables; /* struct table *: for conclusions only */
	GPtrArray *notes;	   /* what a reader should know before trusting it */
	GStringChunk *texts;

	/* Drawings of what ran when, from analysis/overview/. Owned; NULL unless asked for. */
	struct overview *overview, *sketch;
	void (*free_overview)(struct overview *overview);
} Report;

/* An empty report, with no catalog and no tables. */
struct report *report_new(void);
void report_free(struct report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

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

/* How many devices or processes the catalog has; 1 for OWNER_REPORT. */
guint report_owner_count(const struct report *report, enum owner kind);

/* The label of the device or process that a row belongs to; NULL if it belongs to the report. */
const char *report_owner_label(const struct report *report, const struct table_def *def,
			       const void *row);
