/* The sentences of a comparison. Texts are kept in `report`, and last as long as it does. */
#pragma once

#include "analysis/diff/diff.h"

/* "+1.50 ms (+10.0%)"; NULL if a side is not traced. */
const char *word_change(struct report *report, const struct change *change);

/* The label of its device or process, or both labels if they differ. */
const char *word_subject(struct report *report, const struct change *change);

/* The answer, led by a warning if any run is incomplete. */
const char *word_headline(struct report *report, const struct diff *diff);

/* A sentence on a gated figure. */
const char *word_gated(struct report *report, const struct change *change);

/* Adds to the report's notes what a reader should know before trusting the comparison. */
void word_notes(struct report *report, const struct diff *diff);
