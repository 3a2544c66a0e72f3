/*
 * An analysis inside this process, for a command that looks at the report's figures or writes it in
 * several formats. The traces are read and swept once.
 */
#pragma once

#include "analysis/sweep/sweep.h"
#include "plugin/babeltrace2/feed.h"
#include "plugin/cli/read/inputs.h"

typedef struct analysis {
	struct feed feed;
	struct analysis_options options;
	struct report *report; /* NULL until analysis_finish() succeeds */
} Analysis;

/*
 * Reads all events of the inputs. `params` are those of sink.cutide.report that choose the work,
 * or NULL; they must outlive the result, which the caller owns. More events may be added to its
 * ordering. Fails with CUTIDE_ERROR_EMPTY if nothing was recorded.
 */
struct analysis *analysis_read(const struct inputs *inputs, const bt_value *params, GError **error);

/* Sweeps the events and draws the conclusions. */
bool analysis_finish(struct analysis *analysis, enum drawings drawings, GError **error);

void analysis_free(struct analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)
