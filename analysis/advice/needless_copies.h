/* What the rules for needless copies share: taking a copy out, with all that only serves it. */
#pragma once

#include "analysis/advice/host_time.h"

/* `needless` is by GPU op. Each is added to the evidence. */
void remove_copies(const struct rule_context *context, const bool *needless,
		   struct evidence *evidence);

/* For a download into a new array: takes out the freeing of the last one, which follows it. */
void remove_release(struct scenario *scenario, const struct gpu_op *download);

/*
 * For the first upload or the last download, which the fixed program still makes. A selection
 * leaves that out as a one-time cost, and then this returns true.
 */
bool moves_out_of_selection(const struct rule_context *context, const struct gpu_op *copy,
			    struct evidence *evidence);

/* Whether a gap may be a framework's staging for a needless copy, which is no slow input. */
bool gap_serves_needless_copy(const struct model *model, struct host_gap gap);

/* Appends the symptom, and then the evidence's copies, with how many were checked. */
void describe_copies(const struct evidence *evidence, const char *symptom, GString *text);
