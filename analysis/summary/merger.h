/*
 * The merger, which makes one report from the summaries of several hosts. Every row of a summary
 * belongs to one device, one process or one sweep, so merging only renumbers rows. The conclusions
 * are then drawn as they are after a sweep.
 */
#pragma once

#include "analysis/table/report.h"

typedef struct merger Merger;

struct merger *merger_new(void);
void merger_free(struct merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

/* A summary is added between these. After a failure, only merger_free() may follow. */
void merger_begin(struct merger *merger, const char *name);
bool merger_end(struct merger *merger, GError **error);

/*
 * The tables to append its rows to, as struct table *, with indexes as in the summary and instants
 * since 1970. The merger owns them.
 */
const GPtrArray *merger_tables(const struct merger *merger);

/* Where the texts of those rows are kept. */
GStringChunk *merger_texts(struct merger *merger);

/* The summary that is being added has other tables or columns than this release. */
void merger_note_release(struct merger *merger, const char *release);

/* Two summaries, by the order of adding, that share a device or a process. */
struct conflict {
	guint first, second;
	const char *what;
};

/* All of them, as struct conflict. The merger owns the array. */
const GArray *merger_conflicts(const struct merger *merger);

/* Whether one summary lacks a name that another may define, or counts it a second time. */
bool merger_lacks_names(const struct merger *merger);

/*
 * The report on all, which the merger owns; with its conclusions unless it is for another summary.
 * Fails if summaries conflict, or are of different selections. Call it once.
 */
const struct report *merger_finish(struct merger *merger, bool conclude, GError **error);
