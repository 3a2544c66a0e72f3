/*
 * The selector: decides which records are in the range and window that the user asked for, and cuts
 * them to the window.
 */
#pragma once

#include "analysis/metrics/metric.h"

/* Marks, by scope, those in the ranges that `wanted` names. False if there are none. */
bool select_scopes(const struct catalog *catalog, const char *wanted, bool *selected);

struct selector;

struct selector *selector_new(const struct catalog *catalog, struct selection selection);
void selector_free(struct selector *selector);

/* NULL, or a sentence that says that the trace has no range of the selected name. */
const char *selector_missing(const struct selector *selector);

/* Takes every record, in order. True if it is selected, and then fills the sample. */
bool selector_take(struct selector *selector, const struct record *record, struct sample *sample);

/* Notes what a reader might expect in the selection and will not find. Frees the selector. */
void selector_finish(struct selector *selector, struct report *report);

/* Fails if none of the sweeps that filled the report had a range of the selected name. */
bool selector_check(const struct report *report, GError **error);
